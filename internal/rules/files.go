package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/talosgen/talosgen/internal/talos"
)

const criCustomization = "/etc/" + constants.CRICustomizationConfigPart

// mergesCRIFiles is the first line that takes criCustomization more than once.
var mergesCRIFiles = talos.Minor{Major: 1, Minor: 14}

func (n *Node) files() []config.File {
	files, _ := n.Config.Machine().Files() // it never fails
	return files
}

func inVar(file string) bool {
	top, _, _ := strings.Cut(strings.TrimLeft(file, "/"), "/")
	return top == "var"
}

var fileOperation = Rule{
	Code: "file-operation", Summary: "File that Talos cannot write", Level: Error,
	About: `Each entry of machine.files needs op: create, append or overwrite. There is no default, and any other word fails the boot before the kubelet starts. So does a second entry for ` + criCustomization + `, before Talos 1.14.`,
	check: func(n *Node) (found []Finding) {
		customized := false
		for _, f := range n.files() {
			if !slices.Contains([]string{"create", "append", "overwrite"}, f.Op()) {
				found = append(found, errorf("The boot fails, since %s has no op that Talos knows. Write op: create for a new file, or append or overwrite for one that exists.", f.Path()).near("files", f.Path()))
			}
			if f.Path() == criCustomization && customized && n.talosLine().Before(mergesCRIFiles) {
				found = append(found, errorf("The boot fails when machine.files has %s twice. Put the contents of both into one entry.", f.Path()).near("files", f.Path()))
			}
			customized = customized || f.Path() == criCustomization
		}
		return found
	},
}

var fileOutsideVar = Rule{
	Code: "file-outside-var", Summary: "New file outside /var", Level: Error,
	About: `Talos creates files only under /var, apart from ` + criCustomization + ` and static pods in ` + constants.ManifestsDirectory + `. Any other path fails the boot before the kubelet starts. Elsewhere, only a file that exists can be changed, with op: overwrite or append.`,
	check: func(n *Node) (found []Finding) {
		for _, f := range n.files() {
			if f.Op() == "create" && !inVar(f.Path()) && f.Path() != criCustomization && path.Dir(f.Path()) != constants.ManifestsDirectory {
				found = append(found, errorf("Talos cannot create %s, and the boot fails. Choose a path under /var, or op: overwrite if Talos has that file.", f.Path()).near("files", f.Path()))
			}
		}
		return found
	},
}

var fileMissing = Rule{
	Code: "file-missing", Summary: "Change of a file that a new node lacks", Level: Warning,
	About: `op: overwrite and op: append fail the boot unless the file exists, and on a new node /var and the folder of static pods are empty. Use op: create, which also replaces a file that is there.`,
	check: func(n *Node) (found []Finding) {
		var created []string
		for _, f := range n.files() {
			startsEmpty := inVar(f.Path()) || path.Dir(f.Path()) == constants.ManifestsDirectory
			if f.Op() == "create" {
				created = append(created, f.Path())
			} else if (f.Op() == "append" || f.Op() == "overwrite") && startsEmpty && !slices.Contains(created, f.Path()) {
				found = append(found, warnf("A new node has no %s to %s, so its boot fails. Write op: create.", f.Path(), f.Op()).near("files", f.Path()))
			}
		}
		return found
	},
}

package machineconfig

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// load parses a user's patch and checks it on its own. It leaves parsed nil for a patch to skip.
func (b *Configs) load(p *Patch) {
	if p.User.Val.Path != "" && len(p.YAML) == 0 {
		return // the file could not be read
	}
	if err := spec.CheckYAML(p.YAML); err != nil {
		b.diags.Errorf(p.at(1), "Invalid patch", "%s", diag.Sentence(err))
		return
	}
	if before, _, found := bytes.Cut(p.YAML, []byte(Placeholder)); found {
		b.diags.Errorf(p.at(1+bytes.Count(before, []byte("\n"))), "Placeholder in a patch", `adopt printed it in the place of a secret. Move the patch to a file, and put in the value that "talosctl get machineconfig -o yaml" shows.`)
		return
	}
	if isEmpty(p.YAML) {
		b.diags.Warnf(p.User.At, "Empty patch", "This patch changes nothing, and Talos would refuse it, so it is left out. Remove it from the list.")
		return
	}
	parsed, err := configpatcher.LoadPatch(p.YAML)
	if err != nil {
		b.reportUnreadable(p, err)
		return
	}
	before, version := b.diags.Errors(), b.cluster.TalosVersion.Val
	for _, k := range keysOf(p.YAML) {
		if since, ok := talos.ConfigSince(k.path); ok && version.Line().Before(since) {
			b.diags.Errorf(p.at(k.line), "Patch needs a newer Talos", "%s came with Talos %s, and a node on %s would refuse it. Remove it, or raise talos_version.", k.path, since, version)
		} else if talos.ProviderLacks(k.path) {
			b.diags.Errorf(p.at(k.line), "Patch too new for the provider", "The Talos provider reads every patch and does not know %s. Remove it.", k.path)
		}
	}
	if b.diags.Errors() == before {
		p.parsed, p.Secret = parsed, holdsSecret(p.YAML, parsed)
	}
}

var (
	errorLine  = regexp.MustCompile(`line (\d+)`)
	yamlQuotes = regexp.MustCompile(" `[^`]*`")
	noKind     = regexp.MustCompile(`"(\w+)" "([^"]*)": not registered`)
)

// reportUnreadable rewords machinery's error, which quotes the patch's values.
func (b *Configs) reportUnreadable(p *Patch, err error) {
	keys := keysOf(p.YAML)
	lineOf := func(path string) int {
		if i := slices.IndexFunc(keys, func(k key) bool { return k.path == path }); i >= 0 {
			return keys[i].line
		}
		return 1
	}
	if unknown := unknownFields(err); len(unknown) > 0 {
		const most = 20 // their summaries differ, so the list does not sum them up
		for i, f := range unknown[:min(len(unknown), most)] {
			remedy := "Check the spelling and the indentation."
			if f.meant != "" {
				remedy = fmt.Sprintf("Did you mean %q?", f.meant)
			}
			if i == most-1 && len(unknown) > most {
				remedy += fmt.Sprintf(" The patch has %d more like it.", len(unknown)-most)
			}
			b.diags.Errorf(p.at(lineOf(f.path)), "Unknown field "+f.path, "Talos has no such field. %s", remedy)
		}
		return
	}
	if m := noKind.FindStringSubmatch(err.Error()); m != nil {
		b.diags.Errorf(p.at(lineOf(m[1])), "Unknown document in a patch", "Talos %s, whose configs the provider reads, has no kind %s with apiVersion %q. Check both, or use the machine and cluster fields instead.", talos.NewestContract, m[1], m[2])
		return
	}
	lines := strings.Split(yamlQuotes.ReplaceAllString(err.Error(), ""), "\n")
	text, line := strings.Join(diag.FirstFew(lines), " "), 1
	if all := errorLine.FindAllStringSubmatch(text, -1); all != nil {
		line, _ = strconv.Atoi(all[len(all)-1][1])
	}
	remedy := "Correct the patch."
	switch {
	case bytes.Contains(p.YAML, []byte("$$patch")):
		remedy = "Write $patch with one dollar sign: talosgen expands no variables in a patch."
	case bytes.ContainsAny(p.YAML, "\t\u00a0"):
		remedy = "The patch has tabs or non-breaking spaces, and YAML takes only plain spaces around its keys."
	}
	b.diags.Errorf(p.at(line), "Invalid patch", "Talos cannot read it: %s. %s", strings.Join(strings.Fields(text), " "), remedy)
}

package machineconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	talosyaml "go.yaml.in/yaml/v4"

	"github.com/talosgen/talosgen/internal/talos"
)

// Machinery's errors repeat parts of the patch in many forms, and any part can be a secret that YAML
// has misread. So this file takes places and fixed phrases from them, and passes on nothing else.

const quoteIt = `A password or other text that begins with a sign such as [ { | > * & ! % @ #, or has ": " in it, needs single quotes.`

var (
	noKind       = regexp.MustCompile(`"(\w+)" "([\w./]*)": not registered$`)
	documentLine = regexp.MustCompile(`line (\d+)`)
)

// reportUnreadable says why Talos cannot load a patch.
func (b *Configs) reportUnreadable(p *Patch) {
	// LoadPatch may have given its error for a JSON patch, which has no line.
	_, err := configloader.NewFromBytes(p.YAML, configloader.WithAllowPatchDelete())
	if strings.HasPrefix(err.Error(), "decode error: ") {
		line, cause := syntaxFault(errors.Unwrap(err))
		b.reportInvalid(p, line, "YAML cannot read it: "+cause, "Check the indentation, brackets and quotes. "+quoteIt)
		return
	}
	if wrong, ok := errors.AsType[*talosyaml.LoadErrors](err); ok {
		b.reportValues(p, wrong.Errors)
		return
	}
	if unknown := unknownFields(p.YAML, err); len(unknown) > 0 {
		b.reportUnknown(p, unknown)
		return
	}
	line := 1
	if m := documentLine.FindStringSubmatch(err.Error()); m != nil {
		line, _ = strconv.Atoi(m[1])
	}
	if m := noKind.FindStringSubmatch(err.Error()); m != nil {
		b.diags.Errorf(p.at(line), "Unknown document in a patch", "Talos %s, whose configs the provider reads, has no kind %s with apiVersion %q. Check both, or use the machine and cluster fields instead.", talos.NewestContract, m[1], m[2])
		return
	}
	for _, f := range documentFaults {
		if strings.Contains(err.Error(), f.phrase) {
			b.reportInvalid(p, line, f.cause, f.remedy)
			return
		}
	}
	b.reportInvalid(p, line, "Talos cannot read a value in the document that begins here", "Check its tags, anchors and merge keys. "+quoteIt)
}

// documentFaults are what can be wrong with a whole document, by a phrase of machinery's error.
var documentFaults = []struct{ phrase, cause, remedy string }{
	{"expected a YAML document", "This document is neither a map nor a list of JSON patch operations", "Begin it with machine:, cluster: or apiVersion:."},
	{"duplicate document", "The patch has a document of this kind and name already", "Merge the two, or move one to a patch of its own."},
	{"cannot delete an inner key", "$patch: delete cannot remove a key from an item of a list", "Delete the whole item, and add it again in the next patch."},
	{"patch delete statements", "Talos cannot tell what $patch: delete is to remove", "Put it under a key, beside a list item's first key, or beside a document's apiVersion and kind."},
	{"missing kind", "This document has no kind", "Add one, or begin it with machine: or cluster:."},
	{"missing apiVersion", "This document has no apiVersion", "Add apiVersion: v1alpha1."},
	{"config not found", "The patch has no document", "Remove it from the list."},
}

func (b *Configs) reportInvalid(p *Patch, line int, cause, remedy string) {
	switch {
	case b.reportPlaceholder(p, line):
		return
	case bytes.Contains(p.YAML, []byte("$$patch")):
		remedy = "Write $patch with one dollar sign: talosgen expands no variables in a patch."
	case bytes.HasPrefix(bytes.TrimSpace(p.YAML), []byte("```")):
		remedy = "Remove the lines of backticks around it, which are Markdown."
	case bytes.ContainsAny(p.YAML, "\t\u00a0"):
		remedy = "The patch has tabs or non-breaking spaces, and YAML takes only plain spaces around its keys. " + remedy
	}
	if p.User.Val.Path == "" {
		cause += fmt.Sprintf(" (line %d of its YAML)", line)
	}
	b.diags.Errorf(p.at(line), "Invalid patch", "%s. %s", cause, remedy)
}

var (
	syntaxError = regexp.MustCompile(`^yaml: (?:(while [^:]+) at (?:line (\d+)[^:]*|<unknown position>): )?(?:(?:line (\d+)[^:]*|offset \d+|<unknown position>): )?(.*)`)
	// The error of these is noticed far below, and their start is the line to correct.
	leftOpen = regexp.MustCompile(`flow (sequence|mapping)|quoted scalar|simple key`)
)

// syntaxFault reads an error of the YAML parser. Its phrases are fixed, but for two.
func syntaxFault(err error) (line int, cause string) {
	m := syntaxError.FindStringSubmatch(err.Error())
	if m == nil {
		return 1, "its syntax is wrong"
	}
	context, start, noticed, problem := m[1], m[2], m[3], m[4]
	if leftOpen.MatchString(context) {
		noticed = start
	}
	line, _ = strconv.Atoi(cmp.Or(noticed, start))
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		return line, "a value begins with *, and names no anchor"
	case strings.HasSuffix(problem, "YAML tag"):
		return line, "a value begins with !, and is no tag"
	case strings.HasSuffix(fmt.Sprintf("%T", err), "ParserError"): // unlike the scanner's, its lines count from 0
		line++
	}
	return max(line, 1), strings.TrimPrefix(context+", "+problem, ", ")
}

var wrongShape = regexp.MustCompile(`(?s)^cannot construct .* into (\S+)$`)

// reportValues names the fields whose values Talos cannot take.
func (b *Configs) reportValues(p *Patch, wrong []*talosyaml.LoadError) {
	keys := keysOf(p.YAML)
	for i, e := range wrong[:min(len(wrong), mostReported)] {
		field := fieldAt(keys, e.Line, e.Column)
		cause, remedy := "Talos cannot read the value of "+field, "Write it in the form that Talos's config reference gives. "+quoteIt
		if m := wrongShape.FindStringSubmatch(e.Err.Error()); m != nil {
			cause, remedy = "Talos needs "+shapeOf(m[1])+" at "+field, "Correct the value or its indentation."
			if m[1] == "string" {
				remedy += " " + quoteIt
			}
		} else if strings.Contains(e.Err.Error(), "already defined") {
			cause, remedy = "A key is written twice", "Merge the two."
		}
		// The faults of a patch in the spec share one place, where only the first is shown.
		if i == 0 && len(wrong) > mostReported {
			remedy += fmt.Sprintf(" The patch has %d such faults.", len(wrong))
		}
		b.reportInvalid(p, e.Line, cause, remedy)
	}
}

// shapeOf says in YAML's words what a Go type is read from.
func shapeOf(goType string) string {
	switch {
	case goType == "string" || goType == "[]uint8":
		return "text"
	case goType == "bool":
		return "true or false"
	case goType == "time.Duration":
		return "a duration such as 30s"
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	case strings.HasPrefix(strings.TrimPrefix(goType, "u"), "int"):
		return "a whole number within its range"
	case strings.HasPrefix(goType, "map[") || strings.HasSuffix(goType, "Config"):
		return "a map"
	}
	return "a value of its type " + goType
}

// mostReported is how many faults of one patch get a message.
const mostReported = 20

func (b *Configs) reportUnknown(p *Patch, unknown []unknownField) {
	for i, f := range unknown[:min(len(unknown), mostReported)] {
		summary, remedy := "Unknown field "+f.path, "Check the spelling and the indentation."
		if f.meant != "" {
			remedy = fmt.Sprintf("Did you mean %q?", f.meant)
		}
		if f.mayBeSecret {
			summary = "Unknown field in " + cmp.Or(f.parent(), "a patch")
			remedy += " Its name is not shown, since it may be part of a secret that needs quotes."
		}
		if more := len(unknown) - mostReported; i == mostReported-1 && more > 0 {
			remedy += fmt.Sprintf(" The patch has %d more like it.", more)
		}
		b.diags.Errorf(p.at(f.line), summary, "Talos has no such field. %s", remedy)
	}
}

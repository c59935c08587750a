package tfmodule

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// values are those of one instance, by paths such as "cpu.0.cores". A list of text is one value. A
// disk goes by its slot, as in "disk.scsi1.size", since its place in the list shifts.
type values map[string]string

// flatten reads one side of a change.
func flatten(side any) values { return flattenWith(side, side) }

// flattenWith takes the disks' slots from another side, as the marks of unknown values need.
func flattenWith(side, withSlots any) values {
	flat := values{}
	attributes, _ := withSlots.(map[string]any)
	flat.add("", side, listOf(attributes["disk"]))
	return flat
}

func (v values) add(path string, value any, disks []any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			v.add(strings.TrimPrefix(path+"."+key, "."), inner, disks)
		}
	case []any:
		var texts []string
		for i, item := range value {
			if text, isText := item.(string); isText {
				texts = append(texts, text)
			} else if isMark, _ := item.(bool); isMark { // one unknown item makes the whole list unknown
				v[path] = "true"
			} else if path == "disk" && i < len(disks) {
				v.add(path+"."+textOf(disks[i], "interface"), item, disks)
			} else {
				v.add(fmt.Sprint(path, ".", i), item, disks)
			}
		}
		if path == "tags" {
			slices.Sort(texts)
		}
		if len(texts) > 0 {
			v[path] = strings.Join(texts, ", ")
		}
	case float64:
		v[path] = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		v[path] = fmt.Sprint(value)
	}
}

// marked lists the paths that are true.
func (v values) marked() (paths []string) {
	for path, value := range v {
		if value == "true" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (v values) hasBlock(name string) bool {
	for path := range v {
		if strings.HasPrefix(path, name+".") {
			return true
		}
	}
	return false
}

// slots lists those of a VM's disks, in the order of the module.
func (v values) slots() (slots []string) {
	for path, slot := range v {
		if path == "disk."+slot+".interface" {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	slices.SortStableFunc(slots, func(a, b string) int { return numberOf(a) - numberOf(b) })
	return slots
}

// followBus gives the disks the paths that they have in another side. On another bus they are still the same disks.
func (v values) followBus(other values) {
	old, next := v.slots(), other.slots()
	if len(old) == 0 || len(next) == 0 {
		return
	}
	was, is := snapshot.BusOf(old[0]), snapshot.BusOf(next[0])
	for path, value := range maps.Clone(v) {
		if rest, ok := strings.CutPrefix(path, "disk."+was); ok && !slices.Contains(old, next[0]) {
			delete(v, path)
			v["disk."+is+rest] = value
		}
	}
}

var (
	index     = regexp.MustCompile(`\.(\d+|(scsi|virtio|sata|ide)\d+)\b`)
	listIndex = regexp.MustCompile(`\.(\d+)\b`)
)

// nameOf drops the indices from a path.
func nameOf(path string) string { return index.ReplaceAllString(path, "") }

// slotOf gives the slot in the path of a disk's attribute, or "".
func slotOf(path string) string {
	rest, isDisk := strings.CutPrefix(path, "disk.")
	if slot, _, _ := strings.Cut(rest, "."); isDisk {
		return slot
	}
	return ""
}

// referenceTo spells a path as ignore_changes wants it. A block that comes or goes is named as a whole.
func referenceTo(path string, before, after values) string {
	if top, _, _ := strings.Cut(path, "."); !before.hasBlock(top) || !after.hasBlock(top) {
		return top
	}
	if slot := slotOf(path); slot != "" {
		path = strings.Replace(path, slot, strconv.Itoa(max(0, slices.Index(after.slots(), slot))), 1)
	}
	return listIndex.ReplaceAllString(path, "[$1]")
}

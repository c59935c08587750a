package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// flatten gives a plan's values by paths such as "cpu.0.cores". A list of text is one sorted value.
func flatten(values any) map[string]string {
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, inner := range v {
				walk(strings.TrimPrefix(path+"."+key, "."), inner)
			}
		case []any:
			var texts []string
			for i, item := range v {
				if text, ok := item.(string); ok {
					texts = append(texts, text)
				} else if disk, ok := item.(map[string]any); ok && path == "disk" && disk["interface"] != nil {
					walk(fmt.Sprint(path, ".", disk["interface"]), item) // its place in the list shifts
				} else {
					walk(fmt.Sprint(path, ".", i), item)
				}
			}
			if path == "tags" {
				slices.Sort(texts)
			}
			flat[path] = cmp.Or(flat[path], strings.Join(texts, ", "))
		case float64:
			flat[path] = strconv.FormatFloat(v, 'f', -1, 64)
		case nil:
		default:
			flat[path] = fmt.Sprint(v)
		}
	}
	walk("", values)
	return flat
}

func hasBlock(vm map[string]string, name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(vm)), func(path string) bool { return strings.HasPrefix(path, name+".") })
}

var (
	listIndex = regexp.MustCompile(`\.(\d+)\b`)
	diskPath  = regexp.MustCompile(`^disk\.[a-z]+(\d+)\.(.*)`)
)

// addressOf spells a path as ignore_changes wants it. The module lists disks by slot.
func addressOf(path string, vm map[string]string) string {
	if m := diskPath.FindStringSubmatch(path); m != nil {
		slot, _ := strconv.Atoi(m[1])
		place := 0
		for lower := range slot {
			if vm[fmt.Sprint("disk.", busOf(vm), lower, ".size")] != "" {
				place++
			}
		}
		path = fmt.Sprint("disk.", place, ".", m[2])
	}
	return listIndex.ReplaceAllString(path, "[$1]")
}

// busOf gives the bus of the system disk.
func busOf(vm map[string]string) string {
	for _, bus := range []string{"scsi", "virtio", "sata"} {
		if vm["disk."+bus+"0.size"] != "" {
			return bus
		}
	}
	return ""
}

package talos

import (
	"regexp"
	"strings"
)

// TagOf gives the version of a container image.
func TagOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return strings.TrimPrefix(image[strings.LastIndex(image, ":")+1:], "v")
}

var schematicInImage = regexp.MustCompile(`/([0-9a-f]{64})[:@]`)

// SchematicOf gives the ID in the name of an installer, or "" for one that is not the factory's.
func SchematicOf(installer string) string {
	if m := schematicInImage.FindStringSubmatch(installer); m != nil {
		return m[1]
	}
	return ""
}

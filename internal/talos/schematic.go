package talos

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Schematic is an Image Factory recipe, in the exact form that the factory hashes.
type Schematic struct {
	ID   string
	YAML string
}

type schematicDocument struct {
	Customization struct {
		KernelArgs []string `yaml:"extraKernelArgs,omitempty"`
		Extensions struct {
			Official []string `yaml:"officialExtensions,omitempty"`
		} `yaml:"systemExtensions,omitempty"`
	} `yaml:"customization"`
}

// NewSchematic sorts the extensions, so that their order makes no new image. Kernel arguments
// keep their order, which the kernel heeds.
func NewSchematic(extensions []Extension, kernelArgs []string) (Schematic, error) {
	var doc schematicDocument
	doc.Customization.KernelArgs = kernelArgs
	official := &doc.Customization.Extensions.Official
	for _, e := range slices.Compact(slices.Sorted(slices.Values(extensions))) {
		*official = append(*official, extensionOwner+string(e))
	}
	text, err := yaml.Marshal(doc)
	if err != nil {
		return Schematic{}, fmt.Errorf("encoding the image schematic: %w", err)
	}
	return Schematic{ID: fmt.Sprintf("%x", sha256.Sum256(text)), YAML: string(text)}, nil
}

// Contents gives back what the schematic was made from.
func (s Schematic) Contents() (extensions, kernelArgs []string) {
	var doc schematicDocument
	_ = yaml.Unmarshal([]byte(s.YAML), &doc) // what is not a schematic has no contents
	for _, name := range doc.Customization.Extensions.Official {
		extensions = append(extensions, strings.TrimPrefix(name, extensionOwner))
	}
	return extensions, doc.Customization.KernelArgs
}

// ShortID names the schematic in file names and resource keys.
func (s Schematic) ShortID() string { return s.ID[:12] }

// Installer is the image that upgrades a node to this schematic at a version. registry is the
// factory's address without a scheme.
func (s Schematic) Installer(registry string, v Version, secureBoot bool) string {
	name := "nocloud-installer"
	if secureBoot {
		name += "-secureboot"
	}
	return fmt.Sprintf("%s/%s/%s:%s", registry, name, s.ID, v.Tag())
}

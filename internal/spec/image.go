package spec

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
)

// Image is the image block.
type Image struct {
	Block
	Source          Value[string]     `hcl:"source" default:"disk" oneof:"disk iso template" doc:"How Talos gets onto a new VM: a copy of a disk image, an ISO that installs it, or a clone of a template. All but iso need Proxmox 8.4."`
	Datastore       Value[ProxmoxID]  `hcl:"datastore" default:"local" doc:"The datastore that keeps the image on each host. It must allow import content, or iso for an ISO."`
	Shared          Value[bool]       `hcl:"shared" default:"false" doc:"Whether all hosts share that datastore, so that one download serves them."`
	SecureBoot      Value[bool]       `hcl:"secure_boot" default:"false" doc:"Whether nodes boot Talos's signed images under Secure Boot."`
	FileID          Value[FileID]     `hcl:"file_id" doc:"An image that is already on each host, in place of a download: a nocloud one with the guest agent."`
	FirstTemplateID Value[int]        `hcl:"first_template_id" range:"100..999999000" unset:"from the cluster's block of IDs" doc:"The VM ID of the first template."`
	FactoryURL      Value[FactoryURL] `hcl:"factory_url" default:"https://factory.talos.dev" doc:"The Image Factory that builds images and installers."`
}

// The choices of source beside the default, "disk".
const (
	ISOSource      = "iso"
	TemplateSource = "template"
)

// Content is the Proxmox content type of the image.
func (i Image) Content() string {
	if i.Source.Val == ISOSource {
		return "iso"
	}
	return "import"
}

// Store is the datastore that has the image.
func (i Image) Store() ProxmoxID {
	if datastore, _ := i.FileID.Val.Split(); datastore != "" {
		return datastore
	}
	return i.Datastore.Val
}

func checkImage(image *Image, diags *diag.List) {
	if image.FirstTemplateID.Stated() && image.Source.Known() && image.Source.Val != TemplateSource {
		diags.Errorf(image.FirstTemplateID.At, "Setting needs a template", `first_template_id applies to source = "template". Remove it, or set that.`)
	}
	if !image.FileID.Stated() {
		return
	}
	for _, setting := range []Source{image.Datastore.Source, image.Shared.Source} {
		if setting.Stated() {
			diags.Errorf(setting.At, "Setting needs a download", "With file_id nothing is downloaded. Remove this setting.")
		}
	}
	if _, content := image.FileID.Val.Split(); image.Source.Known() && content != image.Content() {
		diags.Errorf(image.FileID.At, "Image of another kind", "source = %q takes a file with %s content, and this one has %s. Change one of the two.", image.Source.Val, image.Content(), content)
	}
}

// FileID names a file in a datastore, as in "local:iso/talos.iso".
type FileID string

var fileIDSyntax = regexp.MustCompile(`^[A-Za-z][\w.-]*:(import|iso)/[\w.+=-]+$`)

// UnmarshalText reads an ID.
func (f *FileID) UnmarshalText(text []byte) error {
	if *f = FileID(text); !fileIDSyntax.Match(text) {
		return fmt.Errorf(`%q does not name an image: write it as "pvesm list" does, such as "local:iso/talos.iso" or "local:import/talos.qcow2"`, text)
	}
	return nil
}

// Split gives the file's datastore and content type.
func (f FileID) Split() (datastore ProxmoxID, content string) {
	name, rest, _ := strings.Cut(string(f), ":")
	content, _, _ = strings.Cut(rest, "/")
	return ProxmoxID(name), content
}

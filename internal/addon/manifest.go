package addon

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/secret"
	"github.com/talosgen/talosgen/internal/sops"
	"github.com/talosgen/talosgen/internal/spec"
)

func (b *builder) manifests() {
	for i := range b.cluster.Addons.Manifests {
		m := &b.cluster.Addons.Manifests[i]
		block := "manifest " + m.Name
		note(b, block, "", m)
		manifest := Manifest{Name: string(manifestStage) + m.Name, Block: block, Frozen: m.Manage.Val == spec.Bootstrap, URL: m.URL.Val}
		switch {
		case m.URL.Unset() == m.Content.Unset():
			b.diags.Errorf(m.At, "Manifest needs one source", "Give it either url or content.")
		case m.URL.Stated() && !strings.HasPrefix(string(m.URL.Val), "http"):
			b.diags.Errorf(m.URL.At, "Invalid url", "Talos downloads manifests over HTTP only. Write an https:// URL.")
		case m.Content.Stated():
			before := b.diags.Errors()
			if apis := b.checkObjects(m.Content); m.Manage.Val != spec.Never {
				b.apiVersions = append(b.apiVersions, apis...)
			}
			text := string(m.Content.Val)
			if b.diags.Errors() == before && secret.HasMark(text) {
				text = secret.ManifestNote + strings.TrimSpace(string(secret.QuoteWritten([]byte(text))))
			}
			manifest.YAML = []byte(markedAsYAML(text) + "\n")
		}
		if m.Manage.Val != spec.Never {
			b.Manifests = append(b.Manifests, manifest)
		} else {
			b.HandedOver = append(b.HandedOver, manifest.Name)
		}
	}
}

var documentStart = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\n`)

// markedAsYAML puts a comment before each document that begins with a brace and is not JSON, which Talos would read it as.
func markedAsYAML(text string) string {
	documents, separators := documentStart.Split(text, -1), append(documentStart.FindAllString(text, -1), "")
	var marked strings.Builder
	for i, document := range documents {
		if strings.HasPrefix(strings.TrimSpace(document), "{") && !json.Valid([]byte(document)) {
			marked.WriteString("# YAML\n")
		}
		marked.WriteString(document + separators[i])
	}
	return marked.String()
}

// stated is as much of a Kubernetes object, or a list of them, as the checks need.
type stated struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct{ Name string }
	Data       yaml.Node
	StringData yaml.Node `yaml:"stringData"`
	Spec       yaml.Node
	Items      []stated
}

// apiVersions gives what a CRD adds to the API, as Helm spells it.
func (o stated) apiVersions() (apis []string) {
	var crd struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Served bool
		}
	}
	if o.Kind == "CustomResourceDefinition" && o.Spec.Decode(&crd) == nil {
		for _, v := range crd.Versions {
			if v.Served {
				apis = append(apis, crd.Group+"/"+v.Name, crd.Group+"/"+v.Name+"/"+crd.Names.Kind)
			}
		}
	}
	for _, item := range o.Items {
		apis = append(apis, item.apiVersions()...)
	}
	return apis
}

func (o stated) holdsSecret() bool {
	values := slices.Concat(o.Data.Content, o.StringData.Content)
	refers := slices.ContainsFunc(values, func(value *yaml.Node) bool { return secret.HasMark(value.Value) })
	return o.Kind == "Secret" && len(values) > 0 && !refers || slices.ContainsFunc(o.Items, stated.holdsSecret)
}

// checkObjects gives the APIs that the CRDs among them add.
func (b *builder) checkObjects(content spec.Value[spec.Content]) (apis []string) {
	if err := spec.CheckYAML([]byte(content.Val)); err != nil {
		b.diags.Errorf(content.At, "Invalid manifest", "%s", diag.Sentence(err))
		return nil
	}
	// A custom resource may be for a controller that decrypts it.
	if file := sops.Parse([]byte(content.Val)); file != nil && !strings.Contains(cmp.Or(sops.Find(file.Documents, "apiVersion"), new(sops.Entry)).Value, ".") {
		b.diags.Code(diag.EncryptedFile).Errorf(content.At, "Manifest is encrypted with SOPS", "Kubernetes would get the ciphertext. Keep the manifest in plain text, with secret_from_sops in the place of each secret.")
		return nil
	}
	decoder, objects := yaml.NewDecoder(strings.NewReader(string(content.Val))), 0
	for {
		var o *stated
		err := decoder.Decode(&o)
		_, misshapen := errors.AsType[*yaml.TypeError](err)
		switch {
		case errors.Is(err, io.EOF) && objects > 0:
			return apis
		case err == nil && o == nil: // only comments
			continue
		case err != nil && !misshapen && !errors.Is(err, io.EOF):
			b.diags.Errorf(content.At, "Invalid YAML", "In the content, %s. Correct it there; YAML is indented with spaces.", strings.TrimPrefix(err.Error(), "yaml: "))
			return nil
		case err != nil || o.APIVersion == "" || o.Kind == "" || o.Metadata.Name == "" && !strings.HasSuffix(o.Kind, "List"):
			b.diags.Errorf(content.At, "Invalid content", `Its document %d is not a Kubernetes object. Write YAML with apiVersion, kind and metadata.name; for a file, write file("NAME.yaml").`, objects+1)
			return nil
		case o.holdsSecret():
			b.diags.Errorf(content.At, "Secret in the spec", "This manifest would be copied into the module, which is meant to be committed. Use a secret block, or write secret_from_env or secret_from_sops in the place of each value.")
			return nil
		}
		objects++
		apis = append(apis, o.apiVersions()...)
	}
}

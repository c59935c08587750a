package machineconfig

import (
	"bytes"
	"fmt"
	"github.com/hashicorp/hcl/v2"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"

	"go.yaml.in/yaml/v3"
)

// checkEncrypted reports ciphertext that sops could not decrypt. A manifest within a patch may have ciphertext for a
// controller to decrypt, so only the patch's own values count.
func (b *Configs) checkEncrypted(p *Patch) (isEncrypted bool) {
	for _, k := range keysOf(p.YAML) {
		if !slices.ContainsFunc(scalarsOf(k), func(value *yaml.Node) bool { return strings.HasPrefix(value.Value, "ENC[AES256_GCM,") }) {
			continue
		}
		b.diags.Code(diag.EncryptedFile).Errorf(b.placeIn(p, k.line, diag.Clue{"ENC"}), "Patch is encrypted with SOPS",
			`The nodes would get this ciphertext. Only a whole file can be decrypted, with the sops entry at its end: name that file in patches, by its path.`)
		return true
	}
	return false
}

// scalarsOf lists a key's value, or the items of its list.
func scalarsOf(k key) []*yaml.Node {
	switch {
	case k.value == nil:
		return nil
	case k.value.Kind == yaml.SequenceNode:
		return k.value.Content
	}
	return []*yaml.Node{k.value}
}

const fillsInNothing = "talosgen and Talos take a patch as it stands, and fill in no variable or template."

var (
	placeholder = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(?::?[-=?][^}]*)?\}|\{\{.*\}\}|^\$([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)$`)
	// passedOn are the fields whose text is for another program, which may have placeholders of its own.
	passedOn = regexp.MustCompile(`\.(content|contents)$|^machine\.(pods|udev)\.|^(value|path)$|Annotations\.|\.credentialProviderConfig\.`)
)

// checkPlaceholders warns of what another tool would have filled in.
func (b *Configs) checkPlaceholders(p *Patch) {
	for _, k := range keysOf(p.YAML) {
		for _, value := range scalarsOf(k) {
			m := placeholder.FindStringSubmatch(value.Value)
			if m == nil {
				continue
			}
			// A password may have such signs by chance, unless they are all of it.
			variable, assigned, _ := strings.Cut(value.Value, "=")
			isWhole := m[0] == strings.TrimSpace(value.Value) || m[0] == assigned || strings.Contains(value.Value, ":"+m[0]+"@")
			isSecret := slices.Contains(p.secrets, value.Value) || mayNameSecret(path.Ext("." + k.path)[1:]) || m[0] == assigned && mayNameSecret(variable)
			if (isSecret || passedOn.MatchString(k.path)) && !isWhole {
				continue
			}
			name := m[1] + m[2]
			b.diags.Code(diag.Placeholder).Warnf(b.placeIn(p, value.Line, append(slices.Clip(k.steps), name)), "Placeholder in a patch", "%s So %s gets %s itself. %s",
				fillsInNothing, k.path, shownAs(name), howToFill(p, name, isSecret || strings.Contains(value.Value, m[0]+"@")))
		}
	}
}

// reportPlaceholder reports one as the cause of a patch that Talos cannot read, if the patch reads well without.
func (b *Configs) reportPlaceholder(p *Patch, failedLine int) (isCause bool) {
	for i, line := range bytes.Split(p.YAML, []byte("\n")) {
		m := placeholder.FindSubmatch(line)
		// Braces break YAML itself, which may notice that on another line.
		if m == nil || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) || i+1 != failedLine && !breaksYAML.Match(line) {
			continue
		}
		name := string(m[1])
		b.diags.Code(diag.Placeholder).Errorf(b.placeIn(p, i+1, diag.Clue{string(m[0])}), "Placeholder in a patch", "%s So Talos cannot read %s here. %s", fillsInNothing, shownAs(name), howToFill(p, name, false))
		return true
	}
	return false
}

var breaksYAML = regexp.MustCompile(`^\s*(- +)?([\w./-]+: +)?\{\{|\[[^"']*(\$\{|\{\{)`)

func shownAs(name string) string {
	if name == "" {
		return "the {{ }}"
	}
	return "the placeholder for " + name
}

var notForTemplatefile = regexp.MustCompile(`\$\{\w+[^\w}]|%\{|\$\w|(?i:` + secretWords + `)\w*[:=]|:\$\{\w+\}@`)

func howToFill(p *Patch, name string, isSecret bool) string {
	switch file := p.User.Val.Path; {
	case isSecret:
		return "Fill it in with templatefile and secret_from_env, or write the secret into a patch file that SOPS encrypts or git ignores."
	// What templatefile gives counts as part of the spec, which may hold no secret.
	case file == "" || name == "" || p.Secret || notForTemplatefile.Match(p.YAML):
		return "Write the value."
	default:
		return fmt.Sprintf(`Write the value, or name the patch as templatefile(%q, { %s = "…" }).`, file, name)
	}
}

// placeIn is a line of a patch's file, or that with a clue when the patch stands in the spec.
func (b *Configs) placeIn(p *Patch, line int, clue diag.Clue) hcl.Range {
	if p.User.Val.Path == "" {
		return b.lineWith(p, clue)
	}
	return p.at(line)
}

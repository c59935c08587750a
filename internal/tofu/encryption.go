package tofu

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// PassphraseVariable holds the passphrase of an encrypted state.
const PassphraseVariable = "TALOSGEN_STATE_PASSPHRASE"

const plainFallback = `
method "unencrypted" "plain" {}
state {
  method = method.aes_gcm.talosgen
  fallback {
    method = method.unencrypted.plain
  }
}
`

// CheckEncryption says why a binary cannot run a module with an encrypted state here and now.
func CheckEncryption(b Binary) error {
	if b.Kind != OpenTofu {
		return fmt.Errorf(`the spec asks for an encrypted state, and %s cannot keep one: use OpenTofu, which "talosgen install tofu" fetches`, b)
	}
	if len(os.Getenv(PassphraseVariable)) < 16 {
		return fmt.Errorf("the spec asks for an encrypted state: set %s to a passphrase of at least 16 characters, and keep a copy of it", PassphraseVariable)
	}
	return nil
}

// setKey gives tofu the part of the encryption that the module leaves out.
func (m *Module) setKey() error {
	if !m.Encrypted {
		return nil
	}
	if err := CheckEncryption(m.Binary); err != nil {
		return err
	}
	file := hclwrite.NewEmptyFile()
	file.Body().AppendNewBlock("key_provider", []string{"pbkdf2", "talosgen"}).Body().
		SetAttributeValue("passphrase", cty.StringVal(os.Getenv(PassphraseVariable)))
	config := string(file.Bytes())
	if m.Converting {
		config += plainFallback
	}
	return Variables{"TF_ENCRYPTION": config}.export()
}

// withFallback runs a command that reads the state. Only when tofu finds that state plain is it
// allowed to read one, so that the next apply converts it.
func (m *Module) withFallback(command string, run func() error) error {
	err := m.private(command, run)
	if err == nil || !m.Encrypted || m.Converting || !strings.Contains(squeeze(err), "unencrypted payload") {
		return err
	}
	m.Converting = true
	if err := m.setKey(); err != nil {
		return err
	}
	return m.private(command, run)
}

// squeeze undoes tofu's wrapping of lines.
func squeeze(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

var errStillEncrypted = errors.New("the state is encrypted, and the spec does not say so: put encrypt = true back into its state block")

// explainEncryption rewords the errors of keys, which tofu reports as those of locks.
func (m *Module) explainEncryption(err error) error {
	switch text := squeeze(err); {
	case m.Encrypted && strings.Contains(text, "decryption failed"):
		return fmt.Errorf("the state cannot be decrypted: %s is not the passphrase that it was written with", PassphraseVariable)
	case !m.Encrypted && strings.Contains(text, "state file is encrypted"):
		return errStillEncrypted
	}
	return nil
}

package tofu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Options say how a module is run.
type Options struct {
	Binary Binary
	// Work is a private folder for plans and other passing files.
	Work string
	// BackendConfig holds NAME=VALUE pairs and paths of files, as for "tofu init".
	BackendConfig []string
	// Encrypted is set for a module that needs the passphrase.
	Encrypted bool
	// Variables are for tofu and its providers.
	Variables Variables
}

// Module is a folder in which tofu is run.
type Module struct {
	Options
	Dir string
	tf  *tfexec.Terraform
	// Converting is set while a state that should be encrypted is still plain.
	Converting bool
}

// runMarker is inherited by the providers, which tells them from those of anybody else's tofu.
const runMarker = "TALOSGEN_MODULE"

// Open prepares to run tofu in dir.
func Open(dir string, opts Options) (*Module, error) {
	dir, dirErr := filepath.Abs(dir)
	work, workErr := filepath.Abs(opts.Work)
	if err := errors.Join(dirErr, workErr, opts.Variables.export(), Variables{runMarker: dir}.export()); err != nil {
		return nil, err
	}
	opts.Work = work
	m := &Module{Options: opts, Dir: dir}
	if err := m.setKey(); err != nil {
		return nil, err
	}
	tf, err := tfexec.NewTerraform(dir, opts.Binary.Path)
	if err != nil {
		return nil, err
	}
	m.tf = tf
	// After Ctrl-C, tofu gets as long as it needs to finish its step and save the state.
	_ = tf.SetWaitDelay(0) // not on Windows
	return m, nil
}

// private runs tofu so that only the owner can read the states and plans that it creates.
func (m *Module) private(command string, run func() error) error {
	slog.Debug("call", "to", m.Binary.Kind, "command", command)
	defer m.tf.SetStdout(io.Discard) // a writer given to a JSON call would get later calls' secrets
	defer restrictUmask()()
	return run()
}

func (m *Module) dataDir() string {
	dir := os.Getenv("TF_DATA_DIR")
	if dir == "" {
		dir = ".terraform"
	}
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(m.Dir, dir)
}

// failure gives tofu's own words without the secrets that it was given.
func (m *Module) failure(command string, err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if explained := m.explainEncryption(err); explained != nil {
		return explained
	}
	_, text, _ := strings.Cut(err.Error(), "\n") // after the exit status
	if text = strings.TrimSpace(text); text == "" {
		text = err.Error()
	}
	return fmt.Errorf("%s %s failed:\n%s", m.Binary.Kind, command, m.Scrub(text))
}

// Scrub removes the credentials that tofu and its providers were given.
func (m *Module) Scrub(text string) string {
	_, tokenSecret, _ := strings.Cut(os.Getenv("PROXMOX_VE_API_TOKEN"), "=")
	secrets := []string{tokenSecret}
	for _, name := range []string{"PROXMOX_VE_PASSWORD", "PROXMOX_VE_AUTH_TICKET", "PROXMOX_VE_SSH_PASSWORD", PassphraseVariable} {
		secrets = append(secrets, os.Getenv(name))
	}
	for _, secret := range secrets {
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "REDACTED")
		}
	}
	return text
}

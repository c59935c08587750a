package tofu

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/zclconf/go-cty/cty"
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

// Open prepares to run tofu in dir. It sets this process's environment, which tofu inherits:
// terraform-exec's own way would drop the user's TF_VAR_ variables.
func Open(dir string, opts Options) (*Module, error) {
	dir, dirErr := filepath.Abs(dir)
	work, workErr := filepath.Abs(opts.Work)
	if err := errors.Join(dirErr, workErr, os.Setenv(runMarker, dir)); err != nil {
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
func (m *Module) private(run func() error) error {
	defer m.tf.SetStdout(io.Discard) // a writer given to a JSON call would get later calls' secrets
	defer restrictUmask()()
	return run()
}

func (m *Module) stampPath() string { return filepath.Join(m.dataDir(), "talosgen-init") }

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

// stamp sums up what "init" depends on.
func (m *Module) stamp() []byte {
	sum := sha256.New()
	fmt.Fprintln(sum, m.Binary, os.Getenv("TF_CLI_CONFIG_FILE"))
	entries, _ := os.ReadDir(m.Dir) // a file that cannot be read is for tofu to report
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu") || name == ".terraform.lock.hcl" {
			content, _ := os.ReadFile(filepath.Join(m.Dir, entry.Name()))
			fmt.Fprintf(sum, "%s %d %s", name, len(content), content)
		}
	}
	// A plugin cache that was cleared leaves links to nothing.
	installed, _ := filepath.Glob(filepath.Join(m.dataDir(), "providers", "*", "*", "*", "*", "*", "*"))
	fmt.Fprintln(sum, len(installed))
	return fmt.Appendf(nil, "%x\n", sum.Sum(nil))
}

// NeedsInit reports whether anything has changed since the last Init.
func (m *Module) NeedsInit() bool {
	last, _ := os.ReadFile(m.stampPath())
	return len(m.BackendConfig) > 0 || !bytes.Equal(last, m.stamp())
}

// Init installs the providers and connects the backend. It never moves a state.
func (m *Module) Init(ctx context.Context) error {
	options, cleanUp, err := m.backendOptions()
	if err != nil {
		return err
	}
	defer cleanUp()
	err = m.withFallback(func() error { return m.tf.Init(ctx, options...) })
	if err == nil {
		return os.WriteFile(m.stampPath(), m.stamp(), 0o600)
	}
	if text := err.Error(); strings.Contains(text, "-migrate-state") || strings.Contains(text, "state migration") {
		return fmt.Errorf(`the state's backend has changed, and talosgen does not move a state: run "talosgen render", then "%s -chdir=%s init -migrate-state"`, m.Binary.Kind, m.Dir)
	}
	return m.failure("init", err)
}

// backendOptions passes pairs in a private file, since anybody can read an argument list.
func (m *Module) backendOptions() (options []tfexec.InitOption, cleanUp func(), err error) {
	var paths []string
	cleanUp = func() {
		for _, path := range paths {
			_ = os.Remove(path)
		}
	}
	for i, item := range m.BackendConfig {
		name, value, isPair := strings.Cut(item, "=")
		var path string
		if isPair && hclsyntax.ValidIdentifier(name) {
			file := hclwrite.NewEmptyFile()
			file.Body().SetAttributeValue(name, cty.StringVal(value))
			path = filepath.Join(m.Work, fmt.Sprintf("backend-%d.hcl", i))
			paths, err = append(paths, path), os.WriteFile(path, file.Bytes(), 0o600)
		} else if _, err = os.Stat(item); errors.Is(err, fs.ErrNotExist) {
			err = errors.New("a --backend-config is neither NAME=VALUE nor a file that exists")
		} else {
			path, err = filepath.Abs(item)
		}
		if err != nil {
			cleanUp()
			return nil, nil, err
		}
		options = append(options, tfexec.BackendConfig(path))
	}
	return options, cleanUp, nil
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

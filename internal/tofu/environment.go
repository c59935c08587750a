package tofu

import (
	"os"
	"slices"
)

// This is the only place that sets the process's environment. tofu has to inherit its variables from
// there, since terraform-exec's own way of passing them would drop the user's TF_VAR_ ones.

var startup = os.Environ()

// StartupEnvironment is what talosgen was started with, and so lacks the secrets that it has added for tofu.
func StartupEnvironment() []string { return slices.Clone(startup) }

// Variables are environment variables, by name.
type Variables map[string]string

func (v Variables) export() error {
	for name, value := range v {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// During sets the variables for as long as f runs.
func (v Variables) During(f func() error) error {
	for name := range v {
		if old, wasSet := os.LookupEnv(name); wasSet {
			defer os.Setenv(name, old)
		} else {
			defer os.Unsetenv(name)
		}
	}
	if err := v.export(); err != nil {
		return err
	}
	return f()
}

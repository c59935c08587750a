package talosapi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"

	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
)

// Merge adds a cluster's talosconfig to the user's, which may be empty, and selects it. A context
// of the same name is replaced only if it has the same CA. It returns the context's name.
func Merge(existing, ours []byte) (merged []byte, context string, err error) {
	added, err := clientconfig.FromBytes(ours)
	if err != nil {
		return nil, "", err
	}
	all := new(clientconfig.Config)
	if len(existing) > 0 {
		if all, err = clientconfig.FromBytes(existing); err != nil {
			return nil, "", fmt.Errorf("it is not a talosconfig: %w", err)
		}
	}
	current := added.Contexts[added.Context]
	maps.DeleteFunc(all.Contexts, func(name string, c *clientconfig.Context) bool {
		return c != nil && c.CA == current.CA && isNumbered(name, added.Context)
	})
	all.Merge(added)
	merged, err = all.Bytes()
	return merged, all.Context, err
}

// WithCertificate gives an administrator's talosconfig with another certificate, in a context whose name has a suffix.
func WithCertificate(admin []byte, suffix string, cert, key []byte) ([]byte, error) {
	config, err := clientconfig.FromBytes(admin)
	if err != nil {
		return nil, err
	}
	context := config.Contexts[config.Context]
	if context == nil {
		return nil, errors.New("the state's talosconfig has no current context")
	}
	context.Crt, context.Key = base64.StdEncoding.EncodeToString(cert), base64.StdEncoding.EncodeToString(key)
	config.Context += "-" + suffix
	config.Contexts = map[string]*clientconfig.Context{config.Context: context}
	return config.Bytes()
}

// isNumbered reports whether name is base, or what Merge makes of base when that is taken.
func isNumbered(name, base string) bool {
	var n int
	_, _ = fmt.Sscanf(name[min(len(base), len(name)):], "-%d", &n)
	return name == base || name == fmt.Sprintf("%s-%d", base, n)
}

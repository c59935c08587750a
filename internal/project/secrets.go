package project

import (
	"context"
	"errors"
	"fmt"

	"github.com/talosgen/talosgen/internal/secret"
)

// ReadSecrets gets the value of each secret, as a plan of the configs needs, and validates the configs with them.
func (p *Project) ReadSecrets(ctx context.Context) (err error) {
	if p.Secrets, err = secret.Read(ctx, p.Configs.Secrets()); err != nil {
		return err
	}
	for _, text := range p.Configs.Addons.Texts() {
		if _, err := p.Cluster.References.Fill(text, p.Secrets); err != nil {
			return err
		}
	}
	var failures []error
	for _, d := range p.Configs.CheckWith(p.Secrets) {
		failures = append(failures, fmt.Errorf("%s:%d, with its secrets filled in: %s. %s", d.Subject.Filename, d.Subject.Start.Line, d.Summary, d.Detail))
	}
	return errors.Join(failures...)
}

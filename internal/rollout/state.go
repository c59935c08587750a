package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/talosgen/talosgen/internal/origin"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// records is what the state says of the cluster.
type records struct {
	vms, templates   map[string]vmRecord
	initial, current map[string]configRecord
	schematics       map[string]schematicRecord
	secrets          secretsRecord // zero until there are any
	kubeconfig       clientRecord
	contract         string
	bootstrapped     bool
}

type secretsRecord struct {
	origin.StoredSecrets
	Client clientRecord `json:"client_configuration"`
}

type clientRecord struct {
	Host        string
	Certificate []byte `json:"client_certificate"`
}

type vmRecord struct {
	ID    int           `json:"vm_id"`
	Host  spec.HostName `json:"node_name"`
	Name  string
	NICs  []nicRecord  `json:"network_device"`
	Disks []diskRecord `json:"disk"`
	Tags  []string
	// Reboots is the provider's default, and so tells of an import that is not completed.
	Reboots bool `json:"reboot_after_update"`
}

type nicRecord struct {
	MAC string `json:"mac_address"`
}

type schematicRecord struct{ ID, Schematic string }

type diskRecord struct {
	Interface string
	Size      int
	Path      string `json:"path_in_datastore"`
}

type configRecord struct {
	Node    string
	Config  string   `json:"machine_configuration"`
	Patches []string `json:"config_patches"`
}

func (r records) hasSecrets() bool { return len(r.secrets.Machine.Certs.OS.Cert) > 0 }

func (r *run) readState(ctx context.Context) (err error) {
	if r.state, err = r.module.State(ctx); errors.Is(err, tofu.ErrDamagedState) {
		return fmt.Errorf("%w. %s", err, r.restoreAdvice())
	} else if err != nil {
		return err
	}
	if r.records, err = readRecords(r.state); err != nil || !r.records.hasSecrets() {
		return err
	}
	r.keys, err = newKeys(r.records.secrets.Bundle().Certs)
	return err
}

func readRecords(state *tofu.State) (_ records, err error) {
	contract := decoded[struct{ Input struct{ Value string } }](state, contractResource, &err)
	kubeconfig := decoded[struct {
		Client clientRecord `json:"kubernetes_client_configuration"`
	}](state, kubeconfigResource, &err)
	found := records{
		vms:          decoded[vmRecord](state, vmResource, &err),
		templates:    decoded[vmRecord](state, templateResource, &err),
		initial:      decoded[configRecord](state, initialResource, &err),
		current:      decoded[configRecord](state, currentResource, &err),
		schematics:   decoded[schematicRecord](state, schematicResource, &err),
		secrets:      decoded[secretsRecord](state, secretsResource, &err)[""],
		kubeconfig:   kubeconfig[""].Client,
		contract:     contract[""].Input.Value,
		bootstrapped: len(decoded[struct{}](state, bootstrapResource, &err)) > 0,
	}
	return found, err
}

// config is the one that a node was last sent, or "".
func (r records) config(name string) string {
	return cmp.Or(r.current[name].Config, r.initial[name].Config)
}

func decoded[T any](state *tofu.State, resource tofu.Resource, errs *error) map[string]T {
	instances, err := tofu.Instances[T](state, resource)
	*errs = errors.Join(*errs, err)
	return instances
}

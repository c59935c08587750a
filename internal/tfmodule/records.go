package tfmodule

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/talosgen/talosgen/internal/origin"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tfstate"
)

// Records is a state of the module, with its secrets.
type Records struct {
	*tfstate.State
	vms, templates, holders map[string]vmRecord
	uuids                   map[string]uuidRecord
	hosts                   map[snapshot.NodeName]spec.HostName
	first, current          map[string]configRecord
	schematics              map[string]schematicRecord
	secrets                 secretsRecord // zero until there are any
	kubeconfig              clientRecord
	contract                string
	rotation                rotationRecord
}

type secretsRecord struct {
	origin.StoredSecrets
	Client clientRecord `json:"client_configuration"`
}

type clientRecord struct {
	Host        string
	CA          []byte `json:"ca_certificate"`
	Certificate []byte `json:"client_certificate"`
	Key         []byte `json:"client_key"`
}

type vmRecord struct {
	ID   int           `json:"vm_id"`
	Host spec.HostName `json:"node_name"`
	Name string
	Pool string `json:"pool_id"`
	NICs []struct {
		MAC string `json:"mac_address"`
	} `json:"network_device"`
	Disks []struct {
		Interface string
		Size      int
	} `json:"disk"`
	TPMs                []struct{} `json:"tpm_state"`
	SMBIOS              []struct{} `json:"smbios"`
	RebootAfterUpdate   bool       `json:"reboot_after_update"`
	DeletesUnreferenced bool       `json:"delete_unreferenced_disks_on_destroy"`
	StopOnDestroy       bool       `json:"stop_on_destroy"`
}

type uuidRecord struct {
	Trigger struct {
		Value struct {
			UUID    string
			Guessed bool
		}
	} `json:"triggers_replace"`
}

type hostsRecord struct {
	Input struct {
		Value map[snapshot.NodeName]spec.HostName
	}
}

type schematicRecord struct{ ID, Schematic string }

type configRecord struct {
	Node string
	// Input is Config before the patches.
	Input   string   `json:"machine_configuration_input"`
	Config  string   `json:"machine_configuration"`
	Patches []string `json:"config_patches"`
}

// ReadRecords decodes what a state has of the module.
func ReadRecords(state *tfstate.State) (_ *Records, err error) {
	contract := decode[struct{ Input struct{ Value string } }](state, snapshot.PartContract, &err)
	kubeconfig := decode[struct {
		Client clientRecord `json:"kubernetes_client_configuration"`
	}](state, snapshot.PartKubeconfig, &err)
	records := &Records{
		State:      state,
		vms:        decode[vmRecord](state, snapshot.PartVM, &err),
		templates:  decode[vmRecord](state, snapshot.PartTemplate, &err),
		holders:    decode[vmRecord](state, snapshot.PartHolder, &err),
		uuids:      decode[uuidRecord](state, snapshot.PartUUID, &err),
		hosts:      decode[hostsRecord](state, snapshot.PartHosts, &err)[""].Input.Value,
		first:      decode[configRecord](state, snapshot.PartFirstConfig, &err),
		current:    decode[configRecord](state, snapshot.PartConfig, &err),
		schematics: decode[schematicRecord](state, snapshot.PartSchematic, &err),
		secrets:    decode[secretsRecord](state, snapshot.PartSecrets, &err)[""],
		kubeconfig: kubeconfig[""].Client,
		rotation: decode[struct {
			Input struct{ Value rotationRecord }
		}](state, snapshot.PartRotation, &err)[""].Input.Value,
		contract: contract[""].Input.Value,
	}
	return records, err
}

func decode[T any](state *tfstate.State, part snapshot.Part, errs *error) map[string]T {
	instances, err := tfstate.Decode[T](state, resources[part])
	*errs = errors.Join(*errs, err)
	return instances
}

// HasSecrets reports whether the state has a cluster's keys.
func (r *Records) HasSecrets() bool { return len(r.secrets.Machine.Certs.OS.Cert) > 0 }

// Secrets are the cluster's keys.
func (r *Records) Secrets() *secrets.Bundle { return r.secrets.Bundle() }

// IsOfSameCluster goes by the authority of etcd, which no rotation replaces.
func (r *Records) IsOfSameCluster(other *Records) bool {
	return bytes.Equal(r.secrets.Machine.Certs.Etcd.Cert, other.secrets.Machine.Certs.Etcd.Cert)
}

// HasSameAuthorities reports whether an earlier state of the cluster has this one's issuers, and accepts no old one that this has dropped.
func (r *Records) HasSameAuthorities(other *Records) bool {
	ours, theirs := r.secrets.Machine.Certs, other.secrets.Machine.Certs
	acceptsOld := other.Rotation().HasSwitched() && other.rotation.Phase < snapshot.AllDrop
	return bytes.Equal(ours.OS.Cert, theirs.OS.Cert) && bytes.Equal(ours.K8s.Cert, theirs.K8s.Cert) && (!acceptsOld || r.rotation.Phase == other.rotation.Phase)
}

// SentConfig is the one that a node was last sent, or "".
func (r *Records) SentConfig(node snapshot.NodeName) string {
	return cmp.Or(r.current[string(node)].Config, r.first[string(node)].Config)
}

// IsCurrentConfig reports whether tofu takes a config for sent, and so would not send it again.
func (r *Records) IsCurrentConfig(node snapshot.NodeName, config string) bool {
	return r.current[string(node)].Config == config
}

// SentPatches are the files that a node was last sent. The module adds the manifests, and a second authority, to them.
func (r *Records) SentPatches(node snapshot.NodeName) []string {
	return slices.DeleteFunc(slices.Clone(r.current[string(node)].Patches), func(patch string) bool { return holdsManifests(patch) || acceptsSecond(patch) })
}

func holdsManifests(patch string) bool { return strings.HasPrefix(patch, `"cluster":`) }

// Recorded lists the resources that have instances, those of other modules as the user's own.
func (r *Records) Recorded() (addresses []snapshot.Address) {
	for _, record := range r.Resources {
		if record.IsManaged() && len(record.Instances) > 0 {
			addresses = append(addresses, ParseAddress(tfstate.Address(strings.TrimPrefix(record.Module+"."+string(record.Resource()), "."))))
		}
	}
	return addresses
}

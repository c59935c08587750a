package tfmodule

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/tfstate"
)

// rotationRecord is the input of the module's record of a rotation.
type rotationRecord struct {
	Authority snapshot.Authority `json:"authority"`
	Phase     snapshot.Phase     `json:"phase"`
	// Certificate is that of the second authority, in base64.
	Certificate string              `json:"certificate"`
	AcceptedBy  map[talos.Role]bool `json:"accepted_by"`
}

// Rotation is the one that is under way, if any is.
func (r *Records) Rotation() snapshot.Rotation {
	return snapshot.Rotation{Authority: r.rotation.Authority, Phase: r.rotation.Phase}
}

// SecondAuthority is the certificate that nodes accept beside the issuer's: the new one before a rotation's switch, and then the old one.
func (r *Records) SecondAuthority() []byte {
	certificate, _ := base64.StdEncoding.DecodeString(r.rotation.Certificate) // what is no certificate fails where it is used
	return certificate
}

// Issuer is the certificate and key of an authority.
func Issuer(certs *secrets.Certs, authority snapshot.Authority) *x509.PEMEncodedCertificateAndKey {
	if authority == snapshot.TalosCA {
		return certs.OS
	}
	return certs.K8s
}

// Trusted are the certificates by which a server's may be signed. After a switch, some still have one of the old authority.
func (r *Records) Trusted(authority snapshot.Authority) [][]byte {
	trusted := [][]byte{Issuer(r.Secrets().Certs, authority).Crt}
	if rotation := r.Rotation(); rotation.Authority == authority && rotation.HasSwitched() {
		trusted = append(trusted, r.SecondAuthority())
	}
	return trusted
}

// Keys are all that a phase of a rotation sets.
type Keys struct {
	snapshot.Rotation
	// Issuer and Admin are nil before the switch, when they stay as they are.
	Issuer, Admin *x509.PEMEncodedCertificateAndKey
	Second        []byte
}

// WithKeys gives the state in a phase of a rotation. The client configs change in the same write as the
// authority, so that whatever the state holds after a kill reaches the cluster.
func (r *Records) WithKeys(keys Keys) ([]byte, error) {
	return r.Successor(func(draft *tfstate.Draft) {
		record := rotationRecord{Phase: keys.Phase}
		controlPlanes, workers := keys.AcceptsBoth()
		if record.AcceptedBy = (map[talos.Role]bool{talos.ControlPlane: controlPlanes, talos.Worker: workers}); keys.Phase != snapshot.NoRotation {
			record.Authority, record.Certificate = keys.Authority, encode(keys.Second)
		}
		for _, attributes := range draft.All(ResourceOf(snapshot.PartRotation)) {
			blockOf(attributes, "input")["value"], blockOf(attributes, "output")["value"] = record, record
		}
		if keys.Issuer != nil {
			setIssuer(draft, keys)
			r.setClients(draft, keys)
			setKubernetesOutputs(draft, keys)
		}
		if keys.Phase == snapshot.NoRotation { // the record of a node's first config has the old key
			copyCurrentConfigs(draft, slices.Collect(maps.Keys(r.current)))
		}
	})
}

func setIssuer(draft *tfstate.Draft, keys Keys) {
	name := map[snapshot.Authority]string{snapshot.TalosCA: "os", snapshot.KubernetesCA: "k8s"}[keys.Authority]
	for _, attributes := range draft.All(ResourceOf(snapshot.PartSecrets)) {
		pair := blockOf(blockOf(blockOf(attributes, "machine_secrets"), "certs"), name)
		pair["cert"], pair["key"] = encode(keys.Issuer.Crt), encode(keys.Issuer.Key)
	}
}

// setClients replaces the administrator's credential wherever the state has it. In a file's text it swaps
// the values alone, so that the text stays the one that the provider would write.
func (r *Records) setClients(draft *tfstate.Draft, keys Keys) {
	old, block, file, output := r.secrets.Client, "client_configuration", "talos_config", TalosconfigOutput
	holders := []tfstate.Resource{talosconfigSource, resources[snapshot.PartSecrets], resources[snapshot.PartFirstConfig],
		resources[snapshot.PartConfig], resources[snapshot.PartBootstrap], resources[snapshot.PartKubeconfig]}
	if keys.Authority == snapshot.KubernetesCA {
		old, block, file, output = r.kubeconfig, "kubernetes_client_configuration", "kubeconfig_raw", KubeconfigOutput
		holders = []tfstate.Resource{resources[snapshot.PartKubeconfig]}
	}
	ca, certificate, key := encode(slices.Concat(keys.Issuer.Crt, keys.Second)), encode(keys.Admin.Crt), encode(keys.Admin.Key)
	swap := strings.NewReplacer(encode(old.CA), ca, encode(old.Certificate), certificate, encode(old.Key), key)
	for _, holder := range holders {
		for _, attributes := range draft.All(holder) {
			client := blockOf(attributes, block)
			client["ca_certificate"], client["client_certificate"], client["client_key"] = ca, certificate, key
			if text := textOf(attributes, file); text != "" {
				attributes[file] = swap.Replace(text)
			}
		}
	}
	draft.SetOutput(output, swap.Replace(r.Output(output)))
}

// setKubernetesOutputs changes those that have the parts of the kubeconfig.
func setKubernetesOutputs(draft *tfstate.Draft, keys Keys) {
	if keys.Authority == snapshot.KubernetesCA {
		draft.SetOutput("kubernetes_ca_certificate", string(slices.Concat(keys.Issuer.Crt, keys.Second)))
		draft.SetOutput("kubernetes_client_certificate", string(keys.Admin.Crt))
		draft.SetOutput("kubernetes_client_key", string(keys.Admin.Key))
	}
}

const talosconfigSource tfstate.Resource = "talos_client_configuration.this"

// blockOf gives an attribute that is an object. For any other it gives one that is in no state.
func blockOf(attributes tfstate.Attributes, name string) tfstate.Attributes {
	if block, ok := attributes[name].(tfstate.Attributes); ok {
		return block
	}
	return tfstate.Attributes{}
}

func encode(pem []byte) string { return base64.StdEncoding.EncodeToString(pem) }

// acceptsSecond holds for the patch that the module adds during a rotation.
func acceptsSecond(patch string) bool { return strings.Contains(patch, "\":\n  \"acceptedCAs\":\n") }

package access

import (
	stdx509 "crypto/x509"
	"fmt"
	"time"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"

	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// keys are talosgen's own for one run. They are signed afresh, so that a cluster whose stored
// client certificates have expired can still be looked at, and have them renewed.
type keys struct {
	talos      talosapi.Credentials
	kubernetes kube.Credentials
}

func newKeys(certs *secrets.Certs) (k keys, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the state's certificate authorities are not usable: %w", err)
		}
	}()
	from := time.Now().Add(-24 * time.Hour) // a node's clock may be behind
	const life = 30 * 24 * time.Hour
	admin, err := secrets.NewAdminCertificateAndKey(from, certs.OS, role.MakeSet(role.Admin), life)
	if err != nil {
		return k, err
	}
	if k.talos, err = talosapi.NewCredentials(certs.OS.Crt, admin.Crt, admin.Key); err != nil {
		return k, err
	}

	ca, err := x509.NewCertificateAuthorityFromCertificateAndKey(certs.K8s)
	if err != nil {
		return k, err
	}
	pair, err := x509.NewKeyPair(ca, x509.CommonName("talosgen"), x509.Organization(constants.KubernetesAdminCertOrganization),
		x509.NotBefore(from), x509.NotAfter(from.Add(life)),
		x509.KeyUsage(stdx509.KeyUsageDigitalSignature), x509.ExtKeyUsage([]stdx509.ExtKeyUsage{stdx509.ExtKeyUsageClientAuth}))
	if err != nil {
		return k, err
	}
	k.kubernetes = kube.Credentials{CA: certs.K8s.Crt, Cert: pair.CrtPEM, Key: pair.KeyPEM}
	return k, nil
}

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
	trusted    trust
}

// trust has the certificates by which a server's may be signed, as PEM. The issuer's comes first.
type trust struct{ talos, kubernetes []byte }

func newKeys(certs *secrets.Certs, trusted trust) (k keys, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the state's certificate authorities are not usable: %w", err)
		}
	}()
	until := time.Now().AddDate(0, 0, 30)
	admin, err := SignForTalos(certs, role.MakeSet(role.Admin), until)
	if err != nil {
		return k, err
	}
	if k.talos, err = talosapi.NewCredentials(trusted.talos, admin.Crt, admin.Key); err != nil {
		return k, err
	}

	k.kubernetes, err = SignForKubernetes(certs, "talosgen", []string{constants.KubernetesAdminCertOrganization}, until)
	k.kubernetes.CA, k.trusted = trusted.kubernetes, trusted
	return k, err
}

// skew allows for a node whose clock is behind.
const skew = 24 * time.Hour

// SignForTalos makes a certificate with some roles.
func SignForTalos(certs *secrets.Certs, roles role.Set, until time.Time) (*x509.PEMEncodedCertificateAndKey, error) {
	from := time.Now().Add(-skew)
	return secrets.NewAdminCertificateAndKey(from, certs.OS, roles, until.Sub(from))
}

// SignForKubernetes makes a certificate of a user in some groups.
func SignForKubernetes(certs *secrets.Certs, user string, groups []string, until time.Time) (kube.Credentials, error) {
	ca, err := x509.NewCertificateAuthorityFromCertificateAndKey(certs.K8s)
	if err != nil {
		return kube.Credentials{}, err
	}
	pair, err := x509.NewKeyPair(ca, x509.CommonName(user), x509.Organization(groups...), x509.NotBefore(time.Now().Add(-skew)), x509.NotAfter(until),
		x509.KeyUsage(stdx509.KeyUsageDigitalSignature), x509.ExtKeyUsage([]stdx509.ExtKeyUsage{stdx509.ExtKeyUsageClientAuth}))
	if err != nil {
		return kube.Credentials{}, err
	}
	return kube.Credentials{CA: certs.K8s.Crt, Cert: pair.CrtPEM, Key: pair.KeyPEM}, nil
}

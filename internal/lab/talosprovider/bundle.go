package talosprovider

import (
	stdx509 "crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"time"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
)

// encoded is PEM in base64, as the provider keeps every certificate and key.
type encoded string

func encode(data []byte) encoded { return encoded(base64.StdEncoding.EncodeToString(data)) }

// bytes gives nothing for damaged text, which then fails where it is used.
func (e encoded) bytes() []byte {
	data, _ := base64.StdEncoding.DecodeString(string(e))
	return data
}

func (e encoded) expiresWithin(d time.Duration) bool {
	block, _ := pem.Decode(e.bytes())
	if block == nil {
		return false
	}
	cert, err := stdx509.ParseCertificate(block.Bytes)
	return err == nil && time.Until(cert.NotAfter) < d
}

type keyPair struct {
	Cert encoded `tfsdk:"cert"`
	Key  encoded `tfsdk:"key"`
}

func pairOf(p *x509.PEMEncodedCertificateAndKey) keyPair {
	return keyPair{encode(p.Crt), encode(p.Key)}
}

func (p keyPair) pem() *x509.PEMEncodedCertificateAndKey {
	return &x509.PEMEncodedCertificateAndKey{Crt: p.Cert.bytes(), Key: p.Key.bytes()}
}

// secretsModel is the machine_secrets attribute.
type secretsModel struct {
	Certs struct {
		Etcd           keyPair `tfsdk:"etcd"`
		K8s            keyPair `tfsdk:"k8s"`
		Aggregator     keyPair `tfsdk:"k8s_aggregator"`
		OS             keyPair `tfsdk:"os"`
		ServiceAccount struct {
			Key encoded `tfsdk:"key"`
		} `tfsdk:"k8s_serviceaccount"`
	} `tfsdk:"certs"`
	Cluster struct {
		ID     string `tfsdk:"id"`
		Secret string `tfsdk:"secret"`
	} `tfsdk:"cluster"`
	Secrets struct {
		AESCBC         *string `tfsdk:"aescbc_encryption_secret"`
		BootstrapToken string  `tfsdk:"bootstrap_token"`
		Secretbox      string  `tfsdk:"secretbox_encryption_secret"`
	} `tfsdk:"secrets"`
	Trustd struct {
		Token string `tfsdk:"token"`
	} `tfsdk:"trustdinfo"`
}

func modelOf(b *secrets.Bundle) secretsModel {
	var m secretsModel
	m.Certs.Etcd, m.Certs.K8s = pairOf(b.Certs.Etcd), pairOf(b.Certs.K8s)
	m.Certs.Aggregator, m.Certs.OS = pairOf(b.Certs.K8sAggregator), pairOf(b.Certs.OS)
	m.Certs.ServiceAccount.Key = encode(b.Certs.K8sServiceAccount.Key)
	m.Cluster.ID, m.Cluster.Secret = b.Cluster.ID, b.Cluster.Secret
	m.Secrets.BootstrapToken, m.Secrets.Secretbox = b.Secrets.BootstrapToken, b.Secrets.SecretboxEncryptionSecret
	if b.Secrets.AESCBCEncryptionSecret != "" {
		m.Secrets.AESCBC = &b.Secrets.AESCBCEncryptionSecret
	}
	m.Trustd.Token = b.TrustdInfo.Token
	return m
}

func (m secretsModel) bundle() *secrets.Bundle {
	b := &secrets.Bundle{
		Clock:      secrets.NewFixedClock(time.Now()),
		Cluster:    &secrets.Cluster{ID: m.Cluster.ID, Secret: m.Cluster.Secret},
		Secrets:    &secrets.Secrets{BootstrapToken: m.Secrets.BootstrapToken, SecretboxEncryptionSecret: m.Secrets.Secretbox},
		TrustdInfo: &secrets.TrustdInfo{Token: m.Trustd.Token},
		Certs: &secrets.Certs{
			Etcd: m.Certs.Etcd.pem(), K8s: m.Certs.K8s.pem(), K8sAggregator: m.Certs.Aggregator.pem(), OS: m.Certs.OS.pem(),
			K8sServiceAccount: &x509.PEMEncodedKey{Key: m.Certs.ServiceAccount.Key.bytes()},
		},
	}
	if m.Secrets.AESCBC != nil {
		b.Secrets.AESCBCEncryptionSecret = *m.Secrets.AESCBC
	}
	return b
}

package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// issuer is an OpenID Connect issuer on loopback, with a token for ada@example.net of the group "people".
func (s *site) issuer(client string) (url, token string) {
	key, encode := must(rsa.GenerateKey(rand.Reader, 2048)), base64.RawURLEncoding.EncodeToString
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/keys" {
			fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes()))
		} else {
			fmt.Fprintf(w, `{"issuer": "https://%s", "jwks_uri": "https://%[1]s/keys"}`, r.Host)
		}
	}))
	s.t.Cleanup(server.Close)
	s.write("issuer.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	claims := fmt.Appendf(nil, `{"iss": %q, "aud": %q, "sub": "1", "email": "ada@example.net", "groups": ["people"], "exp": %d}`, server.URL, client, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	sum := sha256.Sum256([]byte(signed))
	return server.URL, signed + "." + encode(must(rsa.SignPKCS1v15(rand.Reader, key, crypto.SHA256, sum[:])))
}

func (s *site) kubectlAs(kubeconfig string, args ...string) result {
	s.t.Helper()
	return s.try(tool(s.t, "kubectl"), append([]string{"--kubeconfig=" + kubeconfig, "--cache-dir=kube-cache"}, args...)...)
}

func (s *site) talosctlAs(talosconfig string, address byte, args ...string) result {
	s.t.Helper()
	return s.try(tool(s.t, "talosctl"), append([]string{"--talosconfig=" + talosconfig, "-e", s.lab.Address(address), "-n", s.lab.Address(address)}, args...)...)
}

func TestLongCredentials(t *testing.T) {
	s := smallSite(t)
	issuer, token := s.issuer("homelab")
	s.edit(`cluster "homelab" {`, fmt.Sprintf("cluster \"homelab\" {\noidc {\nissuer = %q\nclient_id = \"homelab\"\nusername_claim = \"email\"\ngroups_claim = \"groups\"\n}", issuer),
		"first_ip = 101", fmt.Sprintf("first_ip = 101\npatches = [{ cluster = { apiServer = { extraArgs = { oidc-ca-file = %q }, extraVolumes = [{ hostPath = %q, mountPath = %[2]q, readonly = true }] } } }]", s.path("issuer.pem"), s.dir))
	s.apply()
	s.seen = len(s.lab.Events())

	s.follow("docs/access.md", 0)
	s.kubectl("create", "clusterrole", "pods", "--verb=list", "--resource=pods")
	s.kubectl("create", "clusterrolebinding", "developers", "--clusterrole=pods", "--group=developers")
	contains(t, s.kubectlAs("ada.kubeconfig", "auth", "whoami").stdout, "ada", "[developers system:authenticated]")
	s.eventually(func() bool { return s.kubectlAs("ada.kubeconfig", "get", "pods").code == 0 })
	contains(t, s.kubectlAs("ada.kubeconfig", "create", "configmap", "hers").stderr, "forbidden")

	s.talosgen(0, "kubeconfig", "brief", "--ttl=15s")
	contains(t, s.kubectlAs("brief", "get", "nodes").stdout, "worker-01")
	s.eventually(func() bool { return s.kubectlAs("brief", "get", "nodes").code != 0 })
	contains(t, s.kubectlAs("brief", "get", "nodes").stderr, "You must be logged in")

	contains(t, s.talosctlAs("reader.talosconfig", 111, "version").stdout, "v1.13.9")
	contains(t, s.talosctlAs("reader.talosconfig", 111, "reboot", "--wait=false").stderr, "not authorized")
	s.expect()
	s.talosgen(0, "talosconfig", "operator", "--role", " Operator")
	s.equal("an operator's reboot", 0, s.talosctlAs("operator", 111, "reboot", "--wait=false").code)

	// The plugin's part is to get a token from the issuer that it is told of.
	s.write("bin/kubectl-oidc_login", fmt.Sprintf(`#!/bin/sh
[ "$*" = "get-token --oidc-issuer-url=%s --oidc-client-id=homelab --oidc-extra-scope=email --oidc-extra-scope=groups" ] &&
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}'`, issuer, token))
	s.check(os.Chmod(s.path("bin/kubectl-oidc_login"), 0o700))
	s.check(os.Symlink(tool(t, "kubectl"), s.path("bin/kubectl")))
	s.talosgen(0, "kubeconfig", "people", "--oidc")
	s.equal("whether it has a key", false, strings.Contains(s.read("people"), "client-key"))
	s.shell = s.with("PATH=" + s.path("bin"))
	s.eventually(func() bool { return s.kubectlAs("people", "auth", "whoami").code == 0 })
	contains(t, s.kubectlAs("people", "auth", "whoami").stdout, "ada@example.net", "[people system:authenticated]")
}

package kube

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/talosgen/talosgen/internal/lab/pki"
)

const adminGroup = "system:masters"

// object is a JSON object in a request.
type object = map[string]any

var errNotFound = errors.New("not found")

// refusal is any other answer that is an error.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

// serverSideApply stands in the place of a method.
const serverSideApply = "APPLY"

// call sends a request to the API server. A PATCH is a JSON merge patch.
func (s *Server) call(ctx context.Context, method, path string, body object, answer any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	contentType := "application/json"
	switch method {
	case http.MethodPatch:
		contentType = "application/merge-patch+json"
	case serverSideApply:
		method, contentType = http.MethodPatch, "application/apply-patch+yaml"
	}
	req, err := http.NewRequestWithContext(ctx, method, "https://"+s.api+path, &payload)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return errNotFound
	case resp.StatusCode >= http.StatusBadRequest:
		return &refusal{resp.StatusCode, fmt.Sprintf("%s %s: %s", method, path, text)}
	case err != nil || answer == nil:
		return err
	}
	return json.Unmarshal(text, answer)
}

// Snapshot passes a snapshot of etcd to send, piece by piece.
func (s *Server) Snapshot(ctx context.Context, send func([]byte) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.etcd+"/v3/maintenance/snapshot", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s", resp.Status)
	}
	for decoder := json.NewDecoder(resp.Body); decoder.More(); {
		var piece struct{ Result struct{ Blob []byte } }
		if err := decoder.Decode(&piece); err != nil {
			return err
		}
		if err := send(piece.Result.Blob); err != nil {
			return err
		}
	}
	return nil
}

// Kubeconfig returns an administrator's kubeconfig for a cluster, which trusts some authorities.
func Kubeconfig(cluster, endpoint string, ca pki.Pair, trusted []byte) ([]byte, error) {
	admin, err := ca.IssueClient("admin", adminGroup)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, kubeconfigFormat, cluster, "admin@"+cluster, endpoint, encode(trusted), encode(admin.Cert), encode(admin.Key)), nil
}

var encode = base64.StdEncoding.EncodeToString

const kubeconfigFormat = `apiVersion: v1
kind: Config
clusters:
  - name: %[1]q
    cluster:
      server: %[3]s
      certificate-authority-data: %[4]s
users:
  - name: %[2]q
    user:
      client-certificate-data: %[5]s
      client-key-data: %[6]s
contexts:
  - name: %[2]q
    context:
      cluster: %[1]q
      namespace: default
      user: %[2]q
current-context: %[2]q
`

func isConflict(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && r.status == http.StatusConflict
}

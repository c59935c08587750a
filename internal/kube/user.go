package kube

import (
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// WithCertificate gives an administrator's kubeconfig with another user in that one's place.
func WithCertificate(admin []byte, user string, credentials Credentials) ([]byte, error) {
	return withUser(admin, user, &api.AuthInfo{ClientCertificateData: credentials.Cert, ClientKeyData: credentials.Key})
}

// WithOIDC gives it with no secret, and has kubectl's plugin oidc-login sign in.
func WithOIDC(admin []byte, issuer, clientID string, scopes []string) ([]byte, error) {
	args := []string{"oidc-login", "get-token", "--oidc-issuer-url=" + issuer, "--oidc-client-id=" + clientID}
	for _, scope := range scopes {
		args = append(args, "--oidc-extra-scope="+scope)
	}
	return withUser(admin, "oidc", &api.AuthInfo{Exec: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "kubectl", Args: args, InteractiveMode: api.IfAvailableExecInteractiveMode,
	}})
}

func withUser(admin []byte, user string, auth *api.AuthInfo) ([]byte, error) {
	config, err := clientcmd.Load(admin)
	if err != nil {
		return nil, err
	}
	context := config.Contexts[config.CurrentContext]
	if context == nil {
		return nil, errors.New("the state's kubeconfig has no current context")
	}
	name := user + "@" + context.Cluster
	context.AuthInfo, config.CurrentContext = name, name
	config.AuthInfos, config.Contexts = map[string]*api.AuthInfo{name: auth}, map[string]*api.Context{name: context}
	return clientcmd.Write(*config)
}

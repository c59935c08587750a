package kube

import (
	"bytes"
	"errors"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// DefaultPath is the file that kubectl writes to.
func DefaultPath() string { return clientcmd.NewDefaultPathOptions().GetDefaultFilename() }

// Merge adds a cluster's kubeconfig to the user's, which may be empty, and selects it. Entries of
// the same name are replaced only if they have the same CA; otherwise ours get a number. It
// returns the context's name.
func Merge(existing, ours []byte) (merged []byte, context string, err error) {
	all, err := clientcmd.Load(existing)
	if err != nil {
		return nil, "", fmt.Errorf("it is not a kubeconfig: %w", err)
	}
	added, err := clientcmd.Load(ours)
	if err != nil {
		return nil, "", err
	}
	current := added.Contexts[added.CurrentContext]
	if current == nil || added.Clusters[current.Cluster] == nil {
		return nil, "", errors.New("the state's kubeconfig has no current context")
	}
	cluster, user := added.Clusters[current.Cluster], added.AuthInfos[current.AuthInfo]
	for n, suffix := 1, ""; ; n, suffix = n+1, fmt.Sprint("-", n) {
		entry := api.Context{Cluster: current.Cluster + suffix, AuthInfo: current.AuthInfo + suffix, Namespace: current.Namespace}
		context = added.CurrentContext + suffix
		old, oldContext := all.Clusters[entry.Cluster], all.Contexts[context]
		free := old == nil && oldContext == nil && all.AuthInfos[entry.AuthInfo] == nil
		same := old != nil && bytes.Equal(old.CertificateAuthorityData, cluster.CertificateAuthorityData) && (oldContext == nil || oldContext.Cluster == entry.Cluster)
		if !free && !same {
			continue
		}
		if oldContext != nil {
			entry.Namespace = oldContext.Namespace
		}
		all.Clusters[entry.Cluster], all.AuthInfos[entry.AuthInfo], all.Contexts[context], all.CurrentContext = cluster, user, &entry, context
		merged, err = clientcmd.Write(*all)
		return merged, context, err
	}
}

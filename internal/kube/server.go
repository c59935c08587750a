package kube

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/dynamic"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// Readiness asks this one server whether it serves.
func (c *Client) Readiness(ctx context.Context) snapshot.Readiness {
	const patience = 2 * time.Second // a firewall may swallow the question
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := c.api.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	_, hasAnswered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return snapshot.IsReady
	case hasAnswered:
		return snapshot.IsNotReady
	case utilnet.IsConnectionRefused(err):
		return snapshot.Refused
	}
	return ""
}

// Removals finds what the cluster still uses of the APIs that a line of Kubernetes is the first to lack.
func (c *Client) Removals(ctx context.Context, line talos.Minor) (found snapshot.Removals, err error) {
	api, err := dynamic.NewForConfig(c.config)
	if err != nil {
		return found, err
	}
	for _, name := range talos.RemovedResources(line) {
		resource, _ := schema.ParseResourceArg(name)
		list, err := api.Resource(*resource).List(ctx, metav1.ListOptions{Limit: 1})
		if unlessGone(err) != nil {
			return found, err
		} else if err == nil && len(list.Items) > 0 {
			found.Stored = append(found.Stored, name)
		}
	}
	metrics, err := c.api.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	found.Requested = requestedAndRemoved(string(metrics), line)
	return found, err
}

var deprecatedRequest = regexp.MustCompile(`(?m)^apiserver_requested_deprecated_apis\{group="(.*?)",removed_release="(.*?)",resource="(.*?)",.*version="(.*?)"\} 1`)

// requestedAndRemoved reads a server's metrics, which go back to its start.
func requestedAndRemoved(metrics string, line talos.Minor) (resources []string) {
	for _, m := range deprecatedRequest.FindAllStringSubmatch(metrics, -1) {
		if name := strings.TrimSuffix(fmt.Sprintf("%s.%s.%s", m[3], m[4], m[1]), "."); m[2] == line.String() && !slices.Contains(resources, name) {
			resources = append(resources, name)
		}
	}
	return resources
}

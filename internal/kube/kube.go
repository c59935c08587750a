// Package kube talks to a cluster's Kubernetes API, and merges kubeconfigs.
package kube

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// Credentials are a client's, as PEM.
type Credentials struct{ CA, Cert, Key []byte }

// Client is a connection to the API.
type Client struct {
	config *rest.Config
	api    kubernetes.Interface
}

// silenceClientGo drops its log, since errors are returned too. The logger is global, and has no lock.
var silenceClientGo = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// New prepares a connection. It dials nothing yet.
func New(server string, creds Credentials) (*Client, error) {
	silenceClientGo()
	config := &rest.Config{
		Host:            server,
		TLSClientConfig: rest.TLSClientConfig{CAData: creds.CA, CertData: creds.Cert, KeyData: creds.Key},
		Timeout:         15 * time.Second, QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	// HTTP/2 would go on using a connection to a VIP that has moved; HTTP/1 drops it at a timeout.
	config.NextProtos = []string{"http/1.1"}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return logged{next} })
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the state's keys for Kubernetes are not usable: %w", err)
	}
	return &Client{config, api}, nil
}

// logged names each call for --debug.
type logged struct{ http.RoundTripper }

func (l logged) RoundTrip(req *http.Request) (*http.Response, error) {
	slog.DebugContext(req.Context(), "call", "to", "kubernetes", "at", req.URL.Host, "method", req.Method, "path", req.URL.Path)
	return l.RoundTripper.RoundTrip(req)
}

// retry repeats a call that a restarting API server or a moving VIP can fail once.
func retry(ctx context.Context, call func() error) (err error) {
	for attempt := range 5 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt) * time.Second):
		}
		if err = call(); err == nil {
			break
		}
	}
	return err
}

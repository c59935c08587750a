package rollout

import (
	"strings"

	"github.com/talosgen/talosgen/internal/tofu"
)

// steps words a resource's action: while it runs, and when it is done.
var steps = map[string][2]string{
	secretsResource + " create":    {"making the cluster's keys", "keys made"},
	imageResource + " create":      {"downloading the image", "image downloaded"},
	isoResource + " create":        {"downloading the ISO", "ISO downloaded"},
	templateResource + " create":   {"making the template", "template made"},
	vmResource + " create":         {"creating the VM", "VM created"},
	vmResource + " update":         {"changing the VM", "VM changed"},
	vmResource + " delete":         {"deleting the VM", "VM deleted"},
	initialResource + " create":    {"waiting for Talos to boot", "configured"},
	currentResource + " update":    {"sending the new config", "new config sent"},
	bootstrapResource + " create":  {"bootstrapping etcd", "etcd bootstrapped"},
	kubeconfigResource + " create": {"fetching the kubeconfig", "kubeconfig fetched"},
}

// progress passes on those of tofu's events that mean something to a person.
func (r *run) progress(e tofu.Event) {
	words, ok := steps[e.Resource+" "+e.Action]
	if !ok {
		return
	}
	subject, _, _ := strings.Cut(e.Key, "/") // an image's key begins with its host
	r.ui.Step(subject, map[tofu.Phase]string{tofu.Started: words[0], tofu.Done: words[1], tofu.Failed: "failed " + words[0]}[e.Phase])
}

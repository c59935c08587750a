package rollout

import (
	"strings"

	"github.com/talosgen/talosgen/internal/tofu"
)

// activity is what tofu does to a resource.
type activity struct {
	resource tofu.Resource
	action   tofu.Action
}

// activities are those that mean something to a person, in words.
var activities = map[activity]struct{ doing, done string }{
	{secretsResource, tofu.Create}:    {"making the cluster's keys", "keys made"},
	{imageResource, tofu.Create}:      {"downloading the image", "image downloaded"},
	{isoResource, tofu.Create}:        {"downloading the ISO", "ISO downloaded"},
	{templateResource, tofu.Create}:   {"making the template", "template made"},
	{vmResource, tofu.Create}:         {"creating the VM", "VM created"},
	{vmResource, tofu.Update}:         {"changing the VM", "VM changed"},
	{vmResource, tofu.Delete}:         {"deleting the VM", "VM deleted"},
	{initialResource, tofu.Create}:    {"waiting for Talos to boot", "configured"},
	{currentResource, tofu.Update}:    {"sending the new config", "new config sent"},
	{bootstrapResource, tofu.Create}:  {"bootstrapping etcd", "etcd bootstrapped"},
	{kubeconfigResource, tofu.Create}: {"fetching the kubeconfig", "kubeconfig fetched"},
}

// progress passes on tofu's events.
func (r *run) progress(e tofu.Event) {
	words, ok := activities[activity{e.Resource, e.Action}]
	if !ok {
		return
	}
	subject, _, _ := strings.Cut(e.Key, "/") // an image's key begins with its host
	r.ui.Step(subject, map[tofu.Phase]string{tofu.Started: words.doing, tofu.Done: words.done, tofu.Failed: "failed " + words.doing}[e.Phase])
}

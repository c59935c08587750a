package decide

import (
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// pullKubernetes has every node fetch its new images before the first is changed. A kubelet or an API
// server whose image cannot be had stays down, and Kubernetes does not go back.
func (p *progress) pullKubernetes() Decision {
	return p.pull(filter(p.pending(), func(n *Node) bool { return p.approved.Job(n.Name).Configure }), func(config *snapshot.ConfigChange) []snapshot.Image {
		return slices.DeleteFunc(slices.Clone(config.After.Images), func(i snapshot.Image) bool { return slices.Contains(config.Before.Images, i) })
	})
}

// pullInstaller comes before the drain, so that an image which cannot be had costs no pod.
func (p *progress) pullInstaller() Decision {
	return p.pull(p.whose(func(j *Job) bool { return j.Upgrade }), func(config *snapshot.ConfigChange) []snapshot.Image {
		return []snapshot.Image{{Name: config.After.Installer}}
	})
}

func (p *progress) pull(nodes []*Node, images func(*snapshot.ConfigChange) []snapshot.Image) Decision {
	nodes = filter(nodes, func(n *Node) bool {
		config := p.Configs[n.Name].Value
		isKnown := config.Before != nil && config.After != nil && n.IsOurs() && n.answersInFull()
		return isKnown && !p.isDown(n) && !slices.ContainsFunc(config.Fields, leadsToRegistries) && len(images(&config)) > 0
	})
	return onceEach(p, nodes, func(n *Node) Pull {
		config := p.Configs[n.Name].Value
		return Pull{n.At(), n.Talos.Version, images(&config)}
	})
}

// leadsToRegistries holds for the fields without which a node may not reach its new images yet.
func leadsToRegistries(field string) bool {
	return slices.ContainsFunc([]string{"machine.registries", "Registry", "machine.network", "ResolverConfig", "machine.env", "EnvironmentConfig", "TrustedRootsConfig"},
		func(section string) bool { return strings.HasPrefix(field, section) })
}

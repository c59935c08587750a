package node

import (
	"log"
	"slices"
)

// SetBroken keeps the node in the VM of this name from booting, or lets it. One that has hung then comes up.
func (f *Fleet) SetBroken(name string, broken bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.nodes {
		if n.name != name {
			continue
		}
		if n.broken = broken; !broken && n.hung {
			if err := n.up(); err != nil {
				log.Printf("lab: %s does not come back: %v", n.name, err)
			}
		}
	}
}

// SetBadRelease names a version that installs, and does not boot.
func (f *Fleet) SetBadRelease(version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.badRelease = version
}

// EtcdMembers lists the members of every cluster by name.
func (f *Fleet) EtcdMembers() (names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.clusters {
		for _, m := range c.etcd.members {
			names = append(names, m.name)
		}
	}
	slices.Sort(names)
	return names
}

// QuorumLosses counts the times that a cluster's etcd has lost its majority.
func (f *Fleet) QuorumLosses() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.quorumLosses
}

package cluster

import (
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/talos"
)

// settleIdentity holds the name and the config contract to what the lock says.
func (x *expansion) settleIdentity() {
	lock, version, contract := x.lock, x.TalosVersion, &x.ConfigContract
	if lock.Exists() && x.Name != "" && lock.Cluster.Val != x.Name {
		x.diags.Errorf(x.At, "Cluster renamed", "%s belongs to the cluster %q, and a cluster cannot change its name. Change the name back. To build a second cluster, copy the spec to a file of another name; if this one was never built, delete the lock.", lock.At.Filename, lock.Cluster.Val)
	}
	if locked := lock.ConfigContract; locked.Stated() {
		if contract.Stated() && contract.Val != locked.Val {
			x.diags.Code(diag.ContractChanges).Warnf(contract.At, "Config contract changes", "The cluster was created under contract %s. Under %s, Talos generates other defaults for every node. Upgrades do not need this: remove the setting unless you mean to migrate.", locked.Val, contract.Val)
		}
		contract.Derive(locked.Val)
	}
	if !version.Stated() {
		return
	}
	line := version.Val.Line()
	if line.Before(talos.NewestContract) {
		contract.Derive(line)
	}
	contract.Derive(talos.NewestContract)
	switch {
	case contract.Stated() && line.Before(contract.Val):
		x.diags.Errorf(contract.At, "Config contract too new", "Talos %s cannot read a config made for %s. Lower config_contract to %s, or remove it.", version.Val, contract.Val, line)
	case contract.Known() && line.Before(contract.Val):
		x.diags.Errorf(version.At, "Talos older than the config contract", "%s holds contract %s, and Talos %s cannot read such a config. Keep Talos at %[2]s or later, or set config_contract = \"%[4]s\". If the cluster was never built, delete the lock.", lock.At.Filename, contract.Val, version.Val, line)
	}
}

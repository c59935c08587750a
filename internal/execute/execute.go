// Package execute does the actions that decide gives it. It judges nothing.
package execute

import (
	"context"
	"fmt"

	"github.com/talosgen/talosgen/internal/access"
	"github.com/talosgen/talosgen/internal/charts"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/parallel"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/tofu"
	"github.com/talosgen/talosgen/internal/workspace"
)

// Executor acts on one cluster.
type Executor struct {
	Workspace *workspace.Workspace
	Clients   *access.Clients
	Charts    *charts.Charts
	Listener  Listener
	// Parallelism is how many things tofu does at once.
	Parallelism int
	// Etcd is the snapshot that a recovery starts from.
	Etcd []byte
}

// Listener hears of what happens within an action.
type Listener interface {
	Applying(tofu.Event)
	Warned([]tofu.Diagnostic)
	EncryptedState()
	BackedUpState(occasion decide.Occasion, path string)
	BackedUpEtcd(path string)
	UpdatedObject(manifest, object string)
}

// Do does some actions at the same time, and gives the error of each.
func (e *Executor) Do(ctx context.Context, actions decide.Do) []error {
	return parallel.Map(actions, func(action decide.Action) error { return e.do(ctx, action) })
}

func (e *Executor) do(ctx context.Context, action decide.Action) error {
	switch a := action.(type) {
	case decide.KeepModule:
		return e.Workspace.Keep()
	case decide.BackUpState:
		return e.backUpState(ctx, a.Occasion)
	case decide.BackUpEtcd:
		return e.backUpEtcd(ctx, a.Source)
	case decide.RunCheck:
		return e.runCheck(ctx, a.Nodes)

	case decide.ApplyPlan:
		return e.applyPlan(ctx, a.Plan.Request)
	case decide.Import:
		return e.importAll(ctx, a.Imports)
	case decide.CompleteRecords:
		return e.completeRecords(ctx, a.VMs)
	case decide.SpareDisks:
		return e.spareDisks(ctx)
	case decide.ShrinkRecords:
		return e.shrinkRecords(ctx, a.Nodes)
	case decide.BuildImages:
		e.buildImages(ctx)
		return nil
	case decide.ForgetRecords:
		return e.forgetRecords(ctx, a.Addresses)

	case decide.StartVM:
		return e.inProxmox(ctx, a.VMAt, (*proxmox.Client).Start)
	case decide.DeleteVM:
		return e.inProxmox(ctx, a.VMAt, (*proxmox.Client).Delete)

	case decide.Cordon, decide.Drain, decide.Uncordon, decide.SwapTaints, decide.NoteDue:
		return e.changeNode(ctx, action)
	case decide.DeleteNode:
		return e.deleteNode(ctx, a.Node)
	case decide.SyncManifests:
		return e.syncManifests(ctx, a)
	case decide.RecordObjects, decide.Prune:
		return e.changeInventory(ctx, action)
	case decide.ReleaseAction:
		return e.changeRelease(ctx, a)

	case decide.Pull, decide.Install, decide.Upgrade, decide.Reboot, decide.ShutDown, decide.WipeEtcd:
		return e.order(ctx, action)
	case decide.LeaveEtcd:
		return e.Clients.Talos(a.Address).LeaveEtcd(ctx)
	case decide.RemoveMember:
		return e.Clients.Talos(a.Peer.Address).RemoveMember(ctx, a.ID)
	case decide.RestartKubelet:
		return e.Clients.Talos(a.Address).RestartKubelet(ctx)
	case decide.RecoverEtcd:
		return e.Clients.Talos(a.Address).Recover(ctx, e.Etcd)
	}
	return unknown(action)
}

func unknown(action decide.Action) error { return fmt.Errorf("nothing carries out a %T", action) }

func (e *Executor) inProxmox(ctx context.Context, vm decide.VMAt, call func(*proxmox.Client, context.Context, proxmox.Guest) error) error {
	api, err := e.Clients.Proxmox(ctx)
	if err != nil {
		return err
	}
	return call(api, ctx, proxmox.Guest{ID: proxmox.Number(vm.ID), Host: vm.Host})
}

// withinNodeTimeout limits a call to what the spec allows one node.
func (e *Executor) withinNodeTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, e.Workspace.Project.Cluster.Rollout.NodeTimeout.Val.Duration)
}

func (e *Executor) order(ctx context.Context, action decide.Action) error {
	ctx, cancel := e.withinNodeTimeout(ctx)
	defer cancel()
	switch a := action.(type) {
	case decide.Pull:
		return e.Clients.Talos(a.Address).Pull(ctx, a.Runs, a.Images)
	case decide.Install:
		return e.Clients.Talos(a.Address).Install(ctx, a.Image)
	case decide.Upgrade:
		if a.Way == decide.BootInstalled {
			return e.Clients.Talos(a.Address).Reboot(ctx)
		}
		return e.Clients.Talos(a.Address).Upgrade(ctx, a.Image, a.Force, a.Way == decide.InstallAtBoot)
	case decide.Reboot:
		return e.Clients.Talos(a.Address).Reboot(ctx)
	case decide.ShutDown:
		return e.Clients.Talos(a.Address).Shutdown(ctx)
	case decide.WipeEtcd:
		return e.Clients.Talos(a.Address).WipeData(ctx)
	}
	return unknown(action)
}

package rollout

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/spec"
)

// guardAdoption refuses whatever the next apply could not do without loss. The guard lets a user
// allow some of that; adopt does not.
func (a *adopter) guardAdoption() error {
	for _, changed := range a.report.Nodes {
		var causes []string
		for _, c := range changed.Causes {
			if c.Effect >= spec.Replace {
				causes = append(causes, c.String())
			}
		}
		if all := strings.Join(causes, "; "); slices.ContainsFunc(changed.Causes, func(c change.Cause) bool { return c.Note == change.Remounted }) {
			a.refusal.hazard("%s would lose a disk's data (%s). Give that data_disk mount = false, and keep the old mount with the machine.disks of the patches above.", changed.Name, all)
		} else if all != "" {
			a.refusal.hazard("%s would lose its VM or a disk (%s). Make the spec say what it has, as shown above.", changed.Name, all)
		}
	}
	if c := a.planned(bootstrapResource.Address()); c != nil && !c.Change.Actions.Update() || a.member(nil) == nil {
		a.refusal.hazard("No control plane of the spec has a healthy etcd, so the cluster could be bootstrapped again. Mend it first, or add its control planes to the spec.")
	}
	for _, m := range a.members() {
		if !slices.ContainsFunc(a.nodes, func(n *node) bool { return n.is(m) && n.guest != nil }) {
			a.refusal.hazard(`etcd has the member %s, which is no node of the spec. Add it, or if it is dead, run "talosctl etcd remove-member %x".`, m.Hostname, m.ID)
		}
	}
	for _, n := range a.nodes {
		if n.guest == nil || n.fate != kept {
			continue
		}
		if n.status.Config == nil {
			return errors.New(n.name + " has stopped answering: try again")
		}
		if i := slices.IndexFunc(n.fields, func(path string) bool { return isUnder(path, secretFields) }); i >= 0 {
			a.refusal.hazard(`%s runs with another %s than the one given, which would change. If the keys were rotated, make a current file with "talosctl gen secrets --from-controlplane-config", and give that to --secrets.`, n.name, n.fields[i])
		}
		// talosgen's configs have no address: it comes from the cloud-init drive, which only nocloud reads.
		fromDrive := n.status.Platform == "nocloud" && n.isGiven(n.address)
		if !n.want.Primary().DHCP.Val && !fromDrive && !givesAddress(n.wanted, n.address) {
			a.refusal.hazard("%s has its address from its machine config, not from Proxmox, and would lose it. Keep the part of machine.network in a patch of that node, as shown above.", n.name)
		}
		if static := n.isGiven(n.address) || givesAddress(n.activeConfig(), n.address); static && !n.want.Address().IsValid() {
			a.refusal.hazard("%s has the static address %s, and would get a lease in its place. Give its network a cidr and a gateway, and its pool a first_ip.", n.name, n.address)
		}
		if bios := cmp.Or(n.config.Values["bios"], "seabios"); bios != n.want.BIOS.Val {
			a.refusal.hazard("%s was installed under another firmware, and might not boot. Write: bios = %q", n.name, bios)
		}
		if n.config.Values["tpmstate0"] != "" && !n.want.TPM.Val {
			a.refusal.hazard("%s would lose its TPM, with the keys in it. Write: tpm = true", n.name)
		}
		if snippets := n.config.Values["cicustom"]; snippets != "" {
			a.ui.Warnf("%s does not start without the old module's snippets, so keep them: %s.", n.name, snippets)
		}
		if was, is := strings.Contains(n.status.Config.Machine().Install().Image(), "secureboot"), a.cluster.Image.SecureBoot.Val; was && !is || is && n.config.Values["bios"] != "ovmf" {
			a.refusal.hazard("%s differs from the spec in Secure Boot, which only a rebuild changes. Write in the image block: secure_boot = %t", n.name, !is)
		}
	}
	return nil
}

// givesAddress reports whether a machine config has a static address.
func givesAddress(config string, address netip.Addr) bool {
	return strings.Contains(config, " "+address.String()+"/")
}

func (a *adopter) schematics() (ids []string) {
	for _, f := range a.found {
		if id := f.status.Schematic; id != "" && id != f.want.Schematic.ID && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// learnSchematics asks the factory what is in the images that nodes run. Without an answer they
// are named by their IDs.
func (a *adopter) learnSchematics(ctx context.Context, ids []string) {
	a.records.schematics = map[string]schematicRecord{}
	client := http.Client{Timeout: 10 * time.Second}
	for _, id := range ids {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, string(a.cluster.Image.FactoryURL.Val)+"/schematics/"+id, nil)
		if err != nil {
			continue
		}
		if resp, err := client.Do(req); err == nil {
			if text, err := io.ReadAll(resp.Body); err == nil && resp.StatusCode == http.StatusOK {
				a.records.schematics[id] = schematicRecord{id, string(text)}
			}
			_ = resp.Body.Close()
		}
	}
}

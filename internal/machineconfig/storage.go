package machineconfig

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/talos"
)

type (
	encryption struct {
		Provider string          `yaml:"provider"`
		Keys     []encryptionKey `yaml:"keys"`
	}
	encryptionKey struct {
		Slot   int      `yaml:"slot"`
		NodeID struct{} `yaml:"nodeID"`
	}
	legacyDisk struct {
		Device     string      `yaml:"device"`
		Partitions []partition `yaml:"partitions"`
	}
	partition struct {
		Mountpoint string `yaml:"mountpoint"`
	}
	kubeletMount struct {
		Destination string   `yaml:"destination"`
		Type        string   `yaml:"type"`
		Source      string   `yaml:"source"`
		Options     []string `yaml:"options,flow"`
	}
	volumeDocument struct {
		APIVersion   string `yaml:"apiVersion"`
		Kind         string `yaml:"kind"`
		Name         string `yaml:"name"`
		Provisioning struct {
			DiskSelector struct {
				Match string `yaml:"match"`
			} `yaml:"diskSelector"`
			MinSize string `yaml:"minSize"`
			Grow    bool   `yaml:"grow"`
		} `yaml:"provisioning"`
		Encryption *encryption `yaml:"encryption,omitempty"`
	}
)

// userVolumesSince is the first Talos, and the first contract, with user volumes.
var userVolumesSince, _ = talos.ConfigSince("UserVolumeConfig")

func userVolumePath(d cluster.Disk) string { return "/var/mnt/" + d.Name }

// isUserVolume follows the contract and not the version, so that an upgrade never changes how a
// disk is laid out. A user volume is always under /var/mnt.
func isUserVolume(c *cluster.Cluster, d cluster.Disk) bool {
	return !c.ConfigContract.Val.Before(userVolumesSince) && d.Path() == userVolumePath(d)
}

// checkEncryption warns of each mounted disk that encrypt_disks does not reach, and names all that
// keeps it from being a user volume.
func checkEncryption(c *cluster.Cluster, n *cluster.Node, diags *diag.List) {
	for _, d := range n.Disks {
		if !n.EncryptDisks.Val || d.Path() == "" || isUserVolume(c, d) {
			continue
		}
		var conditions, steps []string
		if contract := c.ConfigContract.Val; contract.Before(userVolumesSince) {
			conditions = append(conditions, fmt.Sprintf("from config contract %s on (this cluster has %s)", userVolumesSince, contract))
			if c.TalosVersion.Val.Line().Before(userVolumesSince) {
				steps = append(steps, fmt.Sprintf("raise talos_version to %s or later", userVolumesSince))
			}
			// A lock keeps the contract when the version rises.
			steps = append(steps, fmt.Sprintf("set config_contract = %q", userVolumesSince))
		}
		if d.Path() != userVolumePath(d) {
			conditions, steps = append(conditions, "at "+userVolumePath(d)), append(steps, "mount it there")
		}
		diags.Code(diag.DiskNotEncrypted).Warnf(d.Mount.Or(d.At), "Data disk not encrypted", "Talos encrypts a data disk only %s. Keep nothing secret on it, or %s, which can format a disk that exists.", diag.Join(conditions, "and"), diag.Join(steps, "and"))
	}
}

// storage adds a node's encryption and mounts to m, and returns the documents that go beside it.
func storage(c *cluster.Cluster, n *cluster.Node, m *machineFields) []volumeDocument {
	var luks *encryption
	if n.EncryptDisks.Val {
		luks = &encryption{"luks2", []encryptionKey{{}}}
		m.Encryption.State, m.Encryption.Ephemeral = luks, luks
	}
	var volumes []volumeDocument
	for _, d := range n.Disks {
		path, device := d.Path(), n.DiskByID(d.Slot)
		if path == "" {
			continue
		}
		m.Kubelet.ExtraMounts = append(m.Kubelet.ExtraMounts, kubeletMount{path, "bind", path, []string{"bind", "rshared", "rw"}})
		if !isUserVolume(c, d) {
			m.Disks = append(m.Disks, legacyDisk{device, []partition{{path}}})
			continue
		}
		v := volumeDocument{APIVersion: "v1alpha1", Kind: "UserVolumeConfig", Name: d.Name, Encryption: luks}
		v.Provisioning.DiskSelector.Match = fmt.Sprintf("%q in disk.symlinks", device)
		v.Provisioning.MinSize, v.Provisioning.Grow = "512MiB", true
		volumes = append(volumes, v)
	}
	return volumes
}

// Growth says when a node can use the new space of a data disk that grows. It is "" for one that Talos does not mount.
func Growth(c *cluster.Cluster, d cluster.Disk) string {
	switch {
	case d.Path() == "":
		return ""
	case isUserVolume(c, d):
		return "Talos uses the new space from its next start"
	}
	return "Talos never grows this partition, so the new space stays unused"
}

// Content says what the spec has Talos make of a data disk. Talos would format one that has other content, or
// refuse it. The holder of a kept disk records these words, so they never change.
func Content(c *cluster.Cluster, n *cluster.Node, d cluster.Disk) string {
	switch {
	case d.Path() == "":
		return "raw data"
	case !isUserVolume(c, d):
		return "a partition"
	case n.EncryptDisks.Val:
		return "an encrypted volume"
	}
	return "a plain volume"
}

// Layout says how a config lays out one of a node's data disks. It is "" for a raw one.
func Layout(cfg config.Provider, n *cluster.Node, d cluster.Disk) string {
	device := n.DiskByID(d.Slot)
	for _, disk := range cfg.Machine().Disks() {
		if disk.Device() == device {
			return "one partition"
		}
	}
	for _, volume := range cfg.UserVolumeConfigs() {
		if selector, ok := volume.Provisioning().DiskSelector().Get(); ok && strings.Contains(selector.String(), strconv.Quote(device)) {
			return "the volume " + volume.Name()
		}
	}
	return ""
}

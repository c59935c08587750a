package rules_test

import "github.com/talosgen/talosgen/internal/diag"

func extensions(names string) edit { return in("worker", "extensions = ["+names+"]") }

func modules(names string) edit {
	return patch("worker", "{machine: {kernel: {modules: ["+names+"]}}}")
}

func dataDisk(mount string) edit {
	return in("worker", "data_disk \"data\" {\nsize = \"100GiB\"\nmount = "+mount+"\n}")
}

func legacyDisk(device string) edit {
	return patch("worker", "{machine: {disks: [{device: "+device+", partitions: [{mountpoint: /var/mnt/a}]}]}}"+here)
}

func ephemeral(fields string) string {
	return doc("VolumeConfig", "name: EPHEMERAL, provisioning: {"+fields+"}")
}

func userVolume(match, fields string) string {
	return doc("UserVolumeConfig", `name: bulk, provisioning: {diskSelector: {match: '`+match+`'}, `+fields+"}")
}

func wholeDisk(match string) edit {
	return patch("worker", doc("UserVolumeConfig", "name: bulk, volumeType: disk, provisioning: {diskSelector: {match: '"+match+"'}}")+here)
}

var (
	givenImage = in("file", `image { file_id = "local:import/talos.qcow2" }`)
	fromISO    = in("file", `image { source = "iso" }`)
	secureBoot = in("file", "image { secure_boot = true }")
	withPCI    = in("worker", `pci "card" {}`)
	nvidia     = with(extensions(`"nonfree-kmod-nvidia-lts", "nvidia-container-toolkit-lts"`), modules("{name: nvidia}"))
	sealed     = patch("worker", "{machine: {systemDiskEncryption: {state: {provider: luks2, keys: [{slot: 0, tpm: {}}]}}}}"+here)
)

var ofHardware = map[diag.Code][]example{
	"extension-without-config": {
		{"tailscale", in("worker", `extensions = ["tailscale"]`+here), "error: ExtensionServiceConfig"},
		{"a document of another name", with(extensions(`"nut-client"`), patch("worker", doc("ExtensionServiceConfig", "name: ext-nut-client, environment: [A=b]"))), "error: name: nut-client"},
		{"on an image that is given", with(givenImage, in("defaults", `extensions = ["lldpd"]`)), "warning: lldpd"},
		{"with its document", with(extensions(`"tailscale"`), patch("worker", doc("ExtensionServiceConfig", "name: tailscale, environment: [A=b]"))), ""},
	},
	"extension-without-module": {
		{"zfs", in("worker", `extensions = ["zfs"]`+here), "error: module zfs"},
		{"the toolkit without a driver", with(withPCI, extensions(`"nvidia-container-toolkit-production"`)), "error: nonfree-kmod-nvidia-production"},
		{"a driver of the other branch", with(nvidia, withPCI, replaced("toolkit-lts", "toolkit-production")), "warning: same branch"},
		{"a driver that is not loaded", with(withPCI, extensions(`"nonfree-kmod-nvidia-lts", "nvidia-fabricmanager-lts"`)), "error: nothing loads"},
		{"on an image that is given", with(givenImage, in("defaults", `extensions = ["zfs"]`)), "warning: zfs"},
		{"as the remedy says", with(extensions(`"zfs"`), in("worker", `patches = [{ machine = { kernel = { modules = [{ name = "zfs" }] } } }]`)), ""},
	},
	"module-without-extension": {
		{"drbd", modules("{name: drbd}"), `warning: "drbd"`},
		{"with a hyphen", modules("{name: binfmt-misc}"), "warning: binfmt-misc"},
		{"with its extension", with(extensions(`"drbd"`), modules("{name: drbd}, {name: nvme_tcp}")), ""},
		{"before it was moved to one", with(versions("1.12.6", "1.35.0"), modules("{name: uhid}")), ""},
	},
	"nvidia-without-gpu": {
		{"no device", nvidia, "error: pci"},
		{"beside an override file", with(nvidia, overridden), "warning: pci"},
		{"with one", with(nvidia, withPCI), ""},
	},
	"installer-replaced": {
		{"another image", patch("worker", "{machine: {install: {image: example.net/installer:v1.13.9}}}"+here), "warning: talos_version"},
		{"another field", patch("worker", "{machine: {install: {wipe: true}}}"), ""},
	},
	"kernel-args-in-patch": {
		{"on a disk image", with(versions("1.11.5", "1.34.1"), patch("worker", "{machine: {install: {extraKernelArgs: [quiet]}}}")), "warning: kernel_args"},
		{"where an ISO installs GRUB", with(versions("1.11.5", "1.34.1"), fromISO, patch("worker", "{machine: {install: {extraKernelArgs: [quiet]}}}")), ""},
		{"as a setting", with(versions("1.11.5", "1.34.1"), in("worker", `kernel_args = ["quiet"]`)), ""},
	},
	"disk-not-in-vm": {
		{"a second disk", legacyDisk("/dev/sdb"), "error: /dev/sdb"},
		{"one of another bus", with(dataDisk("false"), legacyDisk("/dev/vdb")), "error: /dev/sdb (100GiB)"},
		{"a slot by its ID", with(dataDisk("false"), legacyDisk("/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi2")), "error: drive-scsi2"},
		{"EPHEMERAL's", patch("worker", ephemeral(`diskSelector: {match: 'disk.transport == "nvme"'}`)), "error: EPHEMERAL"},
		{"the one to install on", with(fromISO, patch("worker", "{machine: {install: {disk: /dev/nvme0n1}}}"+here)), "error: /dev/nvme0n1"},
		{"a user volume's", patch("worker", userVolume("!system_disk", "minSize: 1GiB")), "warning: bulk"},
		{"beside an override file", with(legacyDisk("/dev/sdb"), overridden), "warning: /dev/sdb"},
		{"beside a GPU", with(in("worker", `pci "igpu" {}`), legacyDisk("/dev/sdb")), "warning: /dev/sdb"},
		{"with that disk", with(dataDisk("false"), legacyDisk("/dev/sdb")), ""},
		{"one that a card may bring", with(withPCI, legacyDisk("/dev/nvme0n1")), ""},
		{"one to install on that nothing reads", patch("worker", "{machine: {install: {disk: /dev/nvme0n1}}}"), ""},
		{"by what the spec does not decide", with(dataDisk("false"), patch("worker", userVolume(`disk.serial == "a"`, "minSize: 1GiB"))), ""},
		{"by its transport", with(dataDisk("false"), patch("worker", userVolume(`disk.transport == "virtio" && !system_disk`, "minSize: 1GiB"))), ""},
	},
	"volume-without-room": {
		{"EPHEMERAL", patch("worker", ephemeral("minSize: 60GiB")+here), "error: EPHEMERAL needs 60 GiB"},
		{"on nodes that may have it already", with(locked, patch("worker", ephemeral("minSize: 60GiB"))), "warning: EPHEMERAL"},
		{"machine.disks on the system disk", legacyDisk("/dev/sda"), "error: EPHEMERAL takes all"},
		{"a user volume there", patch("worker", userVolume("system_disk", "minSize: 1GiB")), "warning: Give the volume EPHEMERAL a maxSize"},
		{"one as large as its disk", with(dataDisk("false"), patch("worker", userVolume("!system_disk", "minSize: 100GiB"))), "warning: bulk needs 100 GiB"},
		{"one that is too large", with(dataDisk("false"), patch("worker", userVolume("!system_disk", "minSize: 1TiB"))), "warning: bulk needs 1.0 TiB"},
		{"one on a disk that is mounted", with(dataDisk("true"), patch("worker", userVolume("!system_disk", "minSize: 1GiB"))), "warning: mount = false"},
		{"beside a bounded EPHEMERAL", patch("worker", ephemeral("maxSize: 50%"), userVolume("system_disk", "minSize: 10GiB")), ""},
		{"on a larger disk", with(in("worker", `disk = "80GiB"`), patch("worker", ephemeral("minSize: 60GiB"))), ""},
	},
	"whole-disk-selector": {
		{"system_disk", with(dataDisk("false"), wholeDisk("!system_disk")), `warning: '"/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi1" in disk.symlinks'`},
		{"several disks", with(dataDisk("false"), wholeDisk("disk.size > 1u * GiB")), "warning: several"},
		{"as the remedy says", with(dataDisk("false"), wholeDisk(`"/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi1" in disk.symlinks`)), ""},
	},
	"tpm-key": {
		{"no TPM", with(secureBoot, sealed), "error: tpm = true"},
		{"in a document", patch("worker", doc("VolumeConfig", "name: EPHEMERAL, encryption: {provider: luks2, keys: [{slot: 0, tpm: {}}]}")), "error: EPHEMERAL"},
		{"beside an override file", with(secureBoot, sealed, overridden), "warning: tpm = true"},
		{"no Secure Boot", with(in("worker", "tpm = true"), sealed), "warning: secure_boot"},
		{"both", with(in("worker", "tpm = true"), secureBoot, sealed), ""},
	},
	"quorum-on-one-host": {
		{"two of three", with(threePlanes, replaced(`["pve-1"]`, `["a", "b"]`)), "warning: third host"},
		{"all on one", with(threePlanes, replaced(`["pve-1"]`, `["a", "b", "c"]`), in("cp", `hosts = ["b"]`+here)), "warning: The host b runs cp-01, cp-02 and cp-03"},
		{"one on each", with(threePlanes, replaced(`["pve-1"]`, `["a", "b", "c"]`)), ""},
		{"two of five", with(threePlanes, replaced("count = 3", "count = 5"), replaced(`["pve-1"]`, `["a", "b", "c"]`)), ""},
		{"with no other host", threePlanes, ""},
	},
}

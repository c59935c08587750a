package proxmox_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// anyFile answers every download without a network.
type anyFile struct{}

func (anyFile) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestISOs(t *testing.T) {
	a := newAPI(t)
	for _, datastore := range []string{"local", "shared"} {
		a.wantTask("POST /nodes/pve-1/storage/"+datastore+"/download-url?content=iso&filename=a.iso&url=https://factory.test/a", "OK")
	}
	const migrate = "POST " + vm + "/migrate?target=pve-2&online=1&with-local-disks=1"
	a.want("GET /nodes/pve-3/storage/shared/content", 200, "shared:iso/a.iso")
	a.wantTask("POST "+vm+"/status/stop", "OK")
	a.want("PUT "+vm+"/config?ide0=local:iso/a.iso,media=cdrom", 200, "")
	a.wantTask(migrate, "local cdrom image")
	a.wantTask("DELETE /nodes/pve-1/storage/local/content/iso/a.iso", "OK")
	a.wantTask("POST "+vm+"/status/start", "does not exist")
	a.want("PUT "+vm+"/config?ide0=shared:iso/a.iso,media=cdrom", 200, "")
	a.wantTask(migrate, "OK")
}

func TestAnAttachedDiskOutlivesItsVM(t *testing.T) {
	a := newAPI(t)
	if err := a.AttachDisk(801, "scsi0"); err == nil {
		t.Error("a slot that is taken was used")
	}
	if err := a.AttachDisk(801, "scsi1"); err != nil {
		t.Fatal(err)
	}
	a.want("GET "+vm+"/config", 200, `"scsi1":"local-lvm:vm-9999-pvc-`)
	a.wantTask("POST "+vm+"/status/stop", "OK")
	a.wantTask("DELETE "+vm, "OK")
	if left := a.Volumes(); len(left) != 1 || !slices.ContainsFunc(left, func(v string) bool { return strings.Contains(v, "vm-9999-") }) {
		t.Errorf("volumes: %v", left)
	}
}

func TestAMappedDeviceServesOneVM(t *testing.T) {
	a := newAPI(t)
	a.want("GET /cluster/mapping/pci", 200, "node=pve-3")
	a.wantTask("POST /nodes/pve-1/qemu?vmid=802&start=1&hostpci0=mapping=igpu", "OK")
	a.wantTask("POST /nodes/pve-1/qemu?vmid=803&start=1&hostpci0=mapping=igpu", "already in use")
	a.wantTask("POST /nodes/pve-2/qemu?vmid=804&start=1&hostpci0=mapping=other", "not found")
}

func TestSecurityGroups(t *testing.T) {
	a := newAPI(t)
	a.want("GET /cluster/firewall/options", 200, `"enable":1`)
	a.want("GET /cluster/firewall/groups", 200, `[{"group":"kubernetes"},{"group":"web"}]`)
	a.want("GET /cluster/firewall/groups/kubernetes", 200, `"dport":"50000:50001"`)
	a.want("POST "+vm+"/firewall/rules?type=group&action=other", 400, "does not exist")
}

func TestProtectionKeepsAVMAndItsDisks(t *testing.T) {
	a := newAPI(t)
	a.want("PUT "+vm+"/config?scsi1=local-lvm:1&scsi2=local-lvm:1", 200, "")
	a.want("PUT "+vm+"/config?delete=scsi2&protection=1", 200, "")
	a.wantTask("POST "+vm+"/status/stop", "OK")
	a.want("DELETE "+vm, 500, "can't remove VM 801 - protection mode enabled")
	a.want("PUT "+vm+"/config?delete=scsi1", 500, "can't remove drive 'scsi1'")
	a.want("PUT "+vm+"/config?delete=unused0", 500, "can't remove unused disk")
	a.want("PUT "+vm+"/config?protection=0", 200, "")
	a.wantTask("DELETE "+vm, "OK")
}

func TestACopyHasItsOwnIdentityAndTheSameTags(t *testing.T) {
	a := newAPI(t)
	a.wantTask("POST /nodes/pve-1/qemu?vmid=802&start=1&tags=a&net0=model=virtio,bridge=vmbr0&smbios1=uuid=1,serial=kept", "OK")
	a.wantTask("POST /nodes/pve-1/qemu/802/clone?newid=803", "OK")
	a.want("GET "+vm+"/config", 200, `"smbios1":"uuid=`)
	source, copied := a.Guests()[1].Config, a.Guests()[2].Config
	if copied["tags"] != "a" || copied["net0"] == source["net0"] || copied["smbios1"] == source["smbios1"] || !strings.HasSuffix(copied["smbios1"], ",serial=kept") {
		t.Errorf("%v is the copy of %v", copied, source)
	}
}

package snapshot

import "testing"

func TestIsUnder(t *testing.T) {
	for path, want := range map[string]bool{"disk": true, "disk.scsi0.size": true, "disks": false, "efi_disk": false, "cpu": false} {
		if got := IsUnder(path, []string{"cpu.type", "disk"}); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestAttributeFindsTheFirstThatChanges(t *testing.T) {
	c := Change{Attributes: []Attribute{
		{Name: AttributeHost, Before: "pve1", After: "pve1"},
		{Name: AttributeDiskSize, Slot: "scsi0", Before: "10", After: "10"},
		{Name: AttributeDiskSize, Slot: "scsi1", Before: "10", After: "20"},
	}}
	if a, found := c.Attribute(AttributeDiskSize); !found || a.Slot != "scsi1" {
		t.Errorf("got %+v and %v, want the second disk", a, found)
	}
	if a, found := c.Attribute(AttributeHost); found {
		t.Errorf("got %+v, which stays as it is", a)
	}
}

package snapshot

import "testing"

func TestIsOwnVolume(t *testing.T) {
	for volume, want := range map[string]bool{
		"local-lvm:vm-121-disk-1":        true,
		"local:121/vm-121-disk-0.qcow2":  true,
		"local-lvm:vm-1210-disk-1":       false,
		"local-lvm:vm-9999-pvc-121-data": false,
	} {
		if got := IsOwnVolume(volume, 121); got != want {
			t.Errorf("%s: got %v", volume, got)
		}
	}
}

package doctor_test

import (
	"fmt"
	"strings"
	"testing"
)

var sharedThin = strings.Replace(sound["/nodes/a/storage"], `"avail"`, `"shared": 1, "avail"`, 1)

func TestHA(t *testing.T) {
	ha := []string{"# pool", `node "w-01" { ha = true }`}
	run(t, map[string]check{
		"on shared storage":   {site{edits: ha, answers: answers{"/nodes/a/storage": sharedThin}}, ""},
		"on local storage":    {site{edits: ha}, "warn node w-01: HA cannot start it on another host, since local-lvm is not shared."},
		"without Sys.Console": {site{edits: ha, answers: answers{"/nodes/a/storage": sharedThin}, denied: []string{"Sys.Console /"}}, "FAIL privileges: To put VMs under HA"},
	})
}

func TestKeptDisks(t *testing.T) {
	edits := []string{"# pool", "node \"w-01\" {\ndata_disk \"d\" {\nsize = \"1GiB\"\nkeep = true\n}\n}"}
	id := holderIn(t, site{edits: edits})
	holder := func(host, name, datastore, storage string) site {
		return site{edits: edits, answers: answers{
			"/cluster/resources": fmt.Sprintf(`[{"vmid": %d, "node": %q, "type": "qemu", "name": %q, "tags": "talosgen-c"}]`, id, host, name),
			fmt.Sprintf("/nodes/%s/qemu/%d/pending", host, id): fmt.Sprintf(`[{"key": "scsi0", "value": "%s:vm-%d-disk-0"}]`, datastore, id),
			"/nodes/b/storage": storage,
		}}
	}
	const name, failure = "talos-disk-w-01-d", "FAIL disk w-01/d: "
	local := sound["/nodes/a/storage"]
	run(t, map[string]check{
		"on the node's host":        {holder("a", name, "local-lvm", local), ""},
		"on another, and shared":    {holder("b", name, "local-lvm", sharedThin), ""},
		"on another, and local":     {holder("b", name, "local-lvm", local), failure + "It is kept on local-lvm of b, which a cannot read."},
		"on one that is down":       {site{edits: edits, answers: answers{"/cluster/resources": holder("b", name, "", "").answers["/cluster/resources"]}}, failure + "It is kept on b, which does not answer."},
		"on another datastore":      {holder("a", name, "tank", local), failure + "It is kept on tank, and cannot move to local-lvm."},
		"its ID is another guest's": {holder("a", "database", "local-lvm", local), "FAIL VM IDs: "},
	})
}

func holderIn(t *testing.T, s site) int {
	t.Helper()
	c, _ := s.start(t)
	return c.Node("w-01").Disks[0].HolderID
}

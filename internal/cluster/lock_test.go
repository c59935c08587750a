package cluster_test

import (
	"bytes"
	"fmt"
	"testing"
)

func TestTheLockKeepsNodesInPlace(t *testing.T) {
	const yewAndAsh = "node \"yew\" {}\nnode \"ash\" {}"
	listed, perHost := edits{three, yewAndAsh}, edits{three, "count = { a = 2, b = 1 }"}
	for name, c := range map[string]struct {
		before, then edits
		want         string
	}{
		"a new host gets only new nodes": {
			nil, edits{`["a", "b"]`, `["c", "b", "a"]`, three, "count = 4"},
			"w-01 a 200 10.0.0.20, w-02 b 201 10.0.0.21, w-03 a 202 10.0.0.22, w-04 c 203 10.0.0.23",
		},
		"a host that leaves moves only its own nodes": {
			nil, edits{`["a", "b"]`, `["c", "a"]`},
			"w-01 a 200 10.0.0.20, w-02 c 201 10.0.0.21, w-03 a 202 10.0.0.22",
		},
		"the spec wins": {
			nil, edits{three, "count = 1\nnode \"w-01\" { host = \"b\" }", "first_id = 200", "first_id = 300", "first_ip = 20", "first_ip = 30"},
			"w-01 b 300 10.0.0.30",
		},
		"IDs outlive first_id":           {nil, edits{three, "count = 1", "first_id = 200", ""}, "w-01 a 200 10.0.0.20"},
		"listed nodes in another order":  {listed, edits{yewAndAsh, "node \"ash\" {}\nnode \"yew\" {}"}, "yew a 200 10.0.0.20, ash b 201 10.0.0.21"},
		"a leaving node keeps its slot":  {listed, edits{`"yew"`, `"elm"`}, "ash b 201 10.0.0.21, elm a 202 10.0.0.22"},
		"a renamed pool keeps its slots": {listed, edits{`workers "w"`, `workers "trees"`, `node "yew" {}`, ""}, "ash b 201 10.0.0.21"},
		"a host that shrinks loses its highest": {
			perHost, edits{"a = 2", "a = 1"}, "w-01 a 200 10.0.0.20, w-03 b 202 10.0.0.22",
		},
		"a host that grows gets the next number": {
			perHost, edits{"a = 2", "a = 3"}, "w-01 a 200 10.0.0.20, w-02 a 201 10.0.0.21, w-03 b 202 10.0.0.22, w-04 a 203 10.0.0.23",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := c.before.on(t, base)
			after := c.then.on(t, before)
			edited := mustExpand(t, after, mustExpand(t, before, nil).Lock())
			if got := workers(edited); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if again := mustExpand(t, after, edited.Lock()).Lock(); !bytes.Equal(again, edited.Lock()) {
				t.Errorf("a second render changes the lock from\n%s\nto\n%s", edited.Lock(), again)
			}
		})
	}
}

func TestANewNodeDoesNotTakeTheIDOfOneThatLeaves(t *testing.T) {
	before := edits{three, `node "yew" {}`, "first_id = 200", ""}.on(t, base)
	old := mustExpand(t, before, nil)
	leaving := old.Node("yew").VMID
	added := mustExpand(t, edits{"yew", "elm"}.on(t, before), old.Lock()).Node("elm").VMID
	if leaving < 100_000 || added != leaving+1 {
		t.Errorf("yew had %d and elm gets %d, want the first two of the cluster's block", leaving, added)
	}
}

func TestADiskSlotIsNeverGivenToAnotherName(t *testing.T) {
	var lock []byte
	for _, step := range []struct{ names, want string }{
		{"xy", "x1 y2 "},
		{"yx", "x1 y2 "},
		{"y", "y2 "},
		{"ay", "y2 a3 "},
		{"axy", "x1 y2 a3 "},
	} {
		blocks, got := "", ""
		for _, name := range step.names {
			blocks += fmt.Sprintf("data_disk \"%c\" { size = \"1GiB\" }\n", name)
		}
		c := mustExpand(t, edits{"# pool", blocks}.on(t, base), lock)
		for _, disk := range c.Node("w-01").Disks {
			got += fmt.Sprint(disk.Name, disk.Slot, " ")
		}
		if lock = c.Lock(); got != step.want {
			t.Fatalf("with the disks %s: got %q, want %q", step.names, got, step.want)
		}
	}
}

func TestAnUpgradeKeepsTheConfigContract(t *testing.T) {
	upgraded := edits{"1.12.6", "1.13.9"}.on(t, base)
	kept, fresh := mustExpand(t, upgraded, mustExpand(t, base, nil).Lock()), mustExpand(t, upgraded, nil)
	if kept.ConfigContract.String() != "1.12" || fresh.ConfigContract.String() != "1.13" {
		t.Errorf("got %s with the lock and %s without, want 1.12 and 1.13", kept.ConfigContract.Val, fresh.ConfigContract.Val)
	}
}

func TestWhatTheLockRefuses(t *testing.T) {
	lock := string(mustExpand(t, base, nil).Lock())
	for _, c := range []struct {
		spec, lock      edits
		summary, detail string
	}{
		{edits{`cluster "c"`, `cluster "d"`}, nil, "Cluster renamed", `belongs to the cluster "c"`},
		{edits{"1.12.6", "1.11.5", "1.35.2", "1.34.1"}, nil, "Talos older than the config contract", "holds contract 1.12"},
		{nil, edits{`node "w-02"`, "<<<<<<< HEAD\nnode \"w-02\""}, "Merge conflict in the lock", "delete the markers"},
		{nil, edits{"format          = 2", "format = 99\nunheard_of = ["}, "Lock is too new", "format 99"},
		{nil, edits{"vm_id = 201", ""}, "Damaged lock", "Restore the lock"},
		{nil, edits{`"1.12"`, `"1.99"`}, "Damaged lock", "If a newer one wrote this lock"},
		{nil, edits{"vm_id = 201", "vm_id = 200"}, "Conflict in the lock", "both have VM ID 200"},
		{nil, edits{"slot  = 2", "slot = 1"}, "Conflict in the lock", "both have slot 1 of the pool w"},
	} {
		t.Run(c.summary, func(t *testing.T) {
			_, diags := expand(t, c.spec.on(t, base), []byte(c.lock.on(t, lock)))
			mustReport(t, diags, "error", c.summary, c.detail)
		})
	}
}

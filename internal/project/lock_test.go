package project

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// TestSlots edits one pool from render to render, and lists its nodes as name@host/last byte.
func TestSlots(t *testing.T) {
	for name, steps := range map[string][][2]string{
		"a host that grows gets the next number, one that shrinks loses its highest": {
			{`count = { b = 2, a = 1 }`, "w-01@a/20 w-02@b/21 w-03@b/22"},
			{`count = { b = 2, a = 2 }`, "w-01@a/20 w-02@b/21 w-03@b/22 w-04@a/23"},
			{`count = { b = 1, a = 2 }`, "w-01@a/20 w-02@b/21 w-04@a/23"},
			{`count = { b = 2, a = 1 }`, "w-01@a/20 w-02@b/21 w-05@b/24"},
		},
		"a node block moves a node within the counts": {
			{`count = { a = 2, b = 1 }`, "w-01@a/20 w-02@a/21 w-03@b/22"},
			{"count = { a = 1, b = 2 }\nnode \"w-01\" { host = \"b\" }", "w-01@b/20 w-02@a/21 w-03@b/22"},
			{`count = { a = 1, b = 2 }`, "w-01@b/20 w-02@a/21 w-03@b/22"},
		},
		"skip leaves a name out": {
			{`count = 3`, "w-01@a/20 w-02@b/21 w-03@a/22"},
			{"count = 3\nskip = [\"w-02\"]", "w-01@a/20 w-03@a/22 w-04@b/23"},
		},
		"a listed node gets the slot after the highest in the lock": {
			{"node \"x\" {}\nnode \"y\" {}\nnode \"z\" {}", "x@a/20 y@b/21 z@a/22"},
			{"node \"new\" {}\nnode \"y\" {}", "y@b/21 new@a/23"},
		},
		"a counted pool can become a listed one": {
			{`count = 3`, "w-01@a/20 w-02@b/21 w-03@a/22"},
			{"node \"w-03\" {}\nnode \"w-02\" {}", "w-02@b/21 w-03@a/22"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := folder{}
			for _, step := range steps {
				if got := f.workers(t, "w", "first_ip = 20\n"+step[0]); got != step[1] {
					t.Fatalf("after %s\n got %s\nwant %s", step[0], got, step[1])
				}
			}
		})
	}
}

func TestAPinnedNodePushesNoOtherOut(t *testing.T) {
	f := folder{}
	f.workers(t, "w", "first_ip = 20\ncount = { a = 2, b = 2 }")
	f["cluster.hcl"] = strings.Replace(f["cluster.hcl"], "first_ip = 20", "first_ip = 20\nnode \"w-01\" { host = \"b\" }", 1)
	if _, _, messages := f.render(); !strings.Contains(messages, "no room for w-01 on b") {
		t.Errorf("got %q", messages)
	}
}

func TestDataDisksKeepTheirSlots(t *testing.T) {
	f := folder{}
	for _, step := range [][2]string{
		{"a b c", `{ "a" = 1, "b" = 2, "c" = 3 }`},
		{"d c a", `{ "a" = 1, "c" = 3, "d" = 4, "b" = 2 }`}, // b's disk is there until an apply
		{"e d c", `{ "c" = 3, "d" = 4, "e" = 5, "a" = 1, "b" = 2 }`},
		{"b c", `{ "b" = 2, "c" = 3, "a" = 1, "d" = 4, "e" = 5 }`},
	} {
		body := "count = 1\nfirst_ip = 20\n" + regexp.MustCompile(`\w`).ReplaceAllString(step[0], "data_disk \"$0\" { size = \"1GiB\" }\n")
		if f.workers(t, "w", body); !strings.Contains(f["cluster.lock.hcl"], step[1]) {
			t.Fatalf("with %s, want %s in\n%s", step[0], step[1], f["cluster.lock.hcl"])
		}
	}
}

func TestNodesKeepTheirPlaceInAHostsRange(t *testing.T) {
	f := goldenFolder(t, "zoned", "cluster.lock.hcl")
	f["cluster.hcl"] = strings.Replace(f["cluster.hcl"], "{ hvm-2 = 2 }", "{ hvm-1 = 1, hvm-2 = 2 }\nskip = [\"db-01\"]", 1)
	p, _, messages := f.render()
	for name, want := range map[string]string{"db-02": "172.16.0.150", "db-03": "172.16.0.133", "db-04": "172.16.0.151"} {
		if messages != "" || p.Cluster.Node(name).Where() != want {
			t.Fatalf("%s: want %s\n%s", name, want, messages)
		}
	}
}

func TestTheSpecWinsOverTheLock(t *testing.T) {
	f := folder{}
	f.workers(t, "w", "count = 2\nfirst_ip = 20")
	if got, want := f.workers(t, "w", "count = 2\nfirst_ip = 30\nhosts = [\"b\"]"), "w-01@b/30 w-02@b/31"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARenamedPoolKeepsItsSlots(t *testing.T) {
	f := folder{}
	want := f.workers(t, "old", "first_ip = 20\nnode \"x\" {}\nnode \"y\" {}")
	if got := f.workers(t, "new", "first_ip = 20\nnode \"y\" {}\nnode \"x\" {}"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// workers renders a spec with this pool, and keeps the lock for the next call.
func (f folder) workers(t *testing.T, pool, body string) string {
	t.Helper()
	f["cluster.hcl"] = (&model{hosts: []string{"a", "b"}}).spec() + fmt.Sprintf("workers %q {\n%s\n}\n", pool, body)
	p, _, messages := f.render()
	if messages != "" {
		t.Fatal(messages)
	}
	f["cluster.lock.hcl"] = string(p.Cluster.Lock())
	var nodes []string
	for _, n := range p.Cluster.Nodes[3:] {
		nodes = append(nodes, fmt.Sprintf("%s@%s/%d", n.Name, n.Host, n.Address().As4()[3]))
	}
	return strings.Join(nodes, " ")
}

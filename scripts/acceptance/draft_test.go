package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/project"
)

const usersSpec = "\ufeff" + `cluster "home" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.0"
  vip                = "127.0.0.100"
  endpoint           = "k8s.example.net"
}
proxmox {
  hosts         = ["pve"]
  resource_pool = "home"
}
network "lan" {
  cidr    = "127.0.0.0/24"
  gateway = "127.0.0.1"
}
control_plane "cp" {
  count    = 3
  first_id = 801
  first_ip = 101
  patches  = [{ machine = { env = { A = "1" } } }]
  node "cp-02" { memory = "6GiB" }
}
state {
  backend "local" { path = "/srv/home.tfstate" }
}
rollout { check = ["./page-somebody"] }
`

func draftOf(t *testing.T, edits ...string) (*draft, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, project.DefaultSpec), []byte(strings.NewReplacer(edits...).Replace(usersSpec)), 0o600); err != nil {
		t.Fatal(err)
	}
	return readDraft(project.Locate(dir, ""))
}

func TestTheDraftReachesNothingOfTheUsers(t *testing.T) {
	d, err := draftOf(t, "\n", "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	d.setVersions(1)
	d.raiseMemory()
	text := string(d.Bytes())
	for _, word := range []string{`"home-acceptance"`, `"1.13.8"`, `"1.36.0"`, `"6400MiB"`, "801", "127.0.0.100"} {
		if !strings.Contains(text, word) {
			t.Errorf("want %s in:\n%s", word, text)
		}
	}
	for _, word := range []string{"tfstate", "k8s.example.net", "resource_pool", "page-somebody", "patches", "6GiB"} {
		if strings.Contains(text, word) {
			t.Errorf("want no %s in:\n%s", word, text)
		}
	}
}

func TestASpecThatCannotPlayTheScenario(t *testing.T) {
	for want, edit := range map[string][]string{"Raise count": {"count    = 3", "count = 2"}, "Name a later release": {"1.13.9", "1.13.0"}} {
		if _, err := draftOf(t, edit...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheReportHidesCredentialsAndKeepsTextAsText(t *testing.T) {
	t.Setenv("PROXMOX_VE_PASSWORD", "correct-horse-1")
	got := report(time.Time{}, []outcome{{"create", time.Minute, errors.New("refused correct-horse-1"), "```\n# heading\n"}})
	if strings.Contains(got, "correct-horse") || !strings.Contains(got, "| create | **failed** | 1m0s |") || !strings.Contains(got, "    ```\n    # heading\n") {
		t.Error(got)
	}
}

//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const applyWorkflow = "github-apply.yml"

func backendOf(environment string) string {
	return fmt.Sprintf("state {\n  backend \"pg\" { schema_name = %q }\n}\n", environment)
}

func TestMergeWorkflowKeepsToMain(t *testing.T) {
	w := readWorkflow(t, applyWorkflow)
	var on map[string]struct{}
	err := w.On.Decode(&on)
	if triggers := slices.Sorted(maps.Keys(on)); !slices.Equal(triggers, []string{"push", "workflow_dispatch"}) {
		t.Errorf("it runs on %q: %v", triggers, err)
	}
	if strings.Contains(w.Concurrency.Group, "${{") || w.Concurrency.Group == "" || w.Concurrency.Cancels {
		t.Errorf("runs can overlap, or cancel each other: %+v", w.Concurrency)
	}
	contains(t, w.Jobs["apply"].If, "refs/heads/main")
	for _, step := range w.Jobs["apply"].Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is pasted into this script:\n%s", step.Run)
		}
	}
}

// TestMergeWorkflow has the real talosgen for all but apply, of which it records the arguments.
func TestMergeWorkflow(t *testing.T) {
	const both = "[apply][-f][staging/cluster.hcl][--auto-approve]\n[apply][-f][production/cluster.hcl][--auto-approve]\n"
	for _, c := range []struct {
		name         string
		state        string // of production
		stale        bool
		env          []string
		calls, words string
	}{
		{name: "merge", state: backendOf("production"), calls: both},
		{name: "staging fails", state: backendOf("production"), env: []string{"FAIL=1"}, calls: strings.SplitAfter(both, "\n")[0], words: "did not take a state"},
		{name: "no backend", words: "production/cluster.hcl has no remote backend"},
		{name: "local backend", state: "state {\nbackend \"local\" {}\n}\n", words: "has no remote backend"},
		{name: "stale", state: backendOf("production"), stale: true, words: "out of date"},
		{name: "destroy in all", state: backendOf("production"), env: []string{"ALLOW_DESTROY=worker-04"}, words: "are for one cluster"},
		{name: "downtime in all", state: backendOf("production"), env: []string{"ALLOW_DOWNTIME=true"}, words: "are for one cluster"},
		{name: "unknown spec", state: backendOf("production"), env: []string{"ONLY_SPEC=*"}, words: "not in this workflow's SPECS"},
		{name: "by hand", state: backendOf("production"), env: []string{"ONLY_SPEC=production/cluster.hcl", `ALLOW_DESTROY=a, "b" $(echo c) * --replace`, "ALLOW_DOWNTIME=true"},
			calls: "[apply][-f][production/cluster.hcl][--auto-approve][--allow-destroy=a, \"b\" $(echo c) * --replace][--allow-downtime]\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			repo := environments(t, backendOf("staging"), c.state)
			if c.stale {
				repo.in("production").edit(`"8GiB"`, `"16GiB"`)
			}
			repo.commitAll()
			job, runner := onRunner(repo)
			runner.write("calls", "")
			runner.script("talosgen", fmt.Sprintf(`[ "$1" = apply ] || exec '%s' "$@"
{ printf '[%%s]' "$@"; echo; } >>"$RUNNER_TEMP/calls"
[ -z "$FAIL" ] || { echo unsaved >staging/tofu/errored.tfstate; exit 1; }`, talosgen(t)))
			r := job.with("XDG_STATE_HOME="+runner.path("state")).with(c.env...).runJob(applyWorkflow, "apply")
			if calls := runner.read("calls"); calls != c.calls || (r.code != 0) != (c.words != "") || !strings.Contains(r.String(), c.words) {
				t.Errorf("exit code %d after the calls\n%s\n%s", r.code, calls, r)
			}
			if slices.Contains(c.env, "FAIL=1") {
				contains(t, runner.read("state/talosgen/run-1-1/staging/tofu/errored.tfstate"), "unsaved")
			}
		})
	}
}

func TestLongMergeWorkflowInTheLab(t *testing.T) {
	s := smallSite(t)
	tool(t, "helm")
	const password = "the-backends-password"
	s.secrets = append(s.secrets, password)
	sh, charts := s.withRepository()
	charts.publish("app", "1.0.0", standIn)
	repo, spec := sh.in("repo"), s.read("cluster.hcl")
	staging, production := repo.in("staging"), repo.in("production")
	staging.write("cluster.hcl", spec+backendOf("staging")+fmt.Sprintf("chart \"app\" {\nrepository = %q\nversion = \"1.0.0\"\n}\n", charts.URL))
	staging.edit("homelab", "staging", "1 # workers", "2 # workers")
	production.write("cluster.hcl", spec+backendOf("production"))
	production.edit("homelab", "production", `.100"`, `.150"`, "= 801", "= 901", "= 811", "= 911", "= 101", "= 151", "= 111", "= 161")
	job, runner := onRunner(repo)
	// Secrets and variables that the repository lacks are empty.
	job = job.with("PG_CONN_STR="+strings.Replace(postgres(t), "tofu@", "tofu:"+password+"@", 1), "PROXMOX_VE_ENDPOINT=", "TALOSGEN_STATE_PASSPHRASE=")
	merge := func() {
		staging.run(talosgen(t), "render")
		production.run(talosgen(t), "render")
		repo.commitAll()
	}
	run := func(code int, inputs ...string) string {
		t.Helper()
		repo.run("sh", "-c", "git clean -qffdx && git reset -q --hard") // as a checkout does
		runner.write("summary", "")
		r := job.with(inputs...).runJob(applyWorkflow, "apply")
		if s.checkSecrets("the log", r.String()+runner.read("summary")); r.code != code {
			t.Fatalf("exit code %d, want %d\n%s", r.code, code, r)
		}
		return r.String()
	}
	merge()
	contains(t, run(0), "staging is healthy", "production is healthy", "::warning::The run has changed a lock")
	s.equal("the VMs", 5, len(s.lab.Guests()))

	// The summary's diff brings the chart's digest into the repository, along with an edit that loses a node.
	repo.run(tool(t, "git"), "reset", "-q", "--hard")
	runner.write("lock.diff", fence.FindStringSubmatch(runner.read("summary"))[2])
	repo.run("sh", "-c", `git clean -qffdx && git apply "$0"`, runner.path("lock.diff"))
	contains(t, staging.read("cluster.lock.hcl"), "sha256:")
	staging.edit("2 # workers", "1")
	merge()
	if log := run(1); !strings.Contains(log, "--allow-destroy worker-02") || strings.Contains(log, "Applying production") {
		t.Errorf("the guard did not stop the run:\n%s", log)
	}
	s.equal("the VMs", 5, len(s.lab.Guests()))
	if log := run(0, "ONLY_SPEC=staging/cluster.hcl", "ALLOW_DESTROY=worker-02"); regexp.MustCompile("::warning|Applying production").MatchString(log) {
		t.Errorf("the run did more than it was asked:\n%s", log)
	}
	s.equal("the VMs", 4, len(s.lab.Guests()))
	if _, err := os.Stat(staging.path("tofu/terraform.tfstate")); err == nil || len(must(filepath.Glob(s.path("state/talosgen/backups/*")))) != 2 {
		t.Error("there is a state in the checkout, or a cluster has no backups outside it")
	}
}

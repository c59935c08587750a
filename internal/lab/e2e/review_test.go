package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

func example(name string) string { return filepath.Join(tools.Root(), "examples", name) }

func TestWorkflowsPassActionlint(t *testing.T) {
	ours := must(filepath.Glob(filepath.Join(tools.Root(), ".github", "workflows", "*")))
	newShell(t).run(tool(t, "actionlint"), append(ours, must(filepath.Glob(example("*.yml")))...)...)
}

// commitAll makes the folder a repository if it is none, and commits it.
func (s *shell) commitAll() {
	git := tool(s.t, "git")
	s.run(git, "init", "-q")
	s.run(git, "add", ".")
	s.run(git, "-c", "user.name=test", "-c", "user.email=test@example.net", "-c", "commit.gpgsign=false", "commit", "-qm", "change")
}

type workflow struct {
	On          yaml.Node
	Concurrency struct {
		Group   string
		Cancels bool `yaml:"cancel-in-progress"`
	}
	Jobs map[string]struct {
		If    string
		Steps []struct{ If, Run string }
	}
}

func readWorkflow(t testing.TB, name string) (w workflow) {
	t.Helper()
	if err := yaml.Unmarshal(must(os.ReadFile(example(name))), &w); err != nil {
		t.Fatal(err)
	}
	return w
}

// runJob runs a job's scripts, but for the downloads. After a failure, only those with a condition run.
func (s *shell) runJob(name, job string) (all result) {
	s.t.Helper()
	for _, step := range readWorkflow(s.t, name).Jobs[job].Steps {
		if step.Run != "" && !strings.HasPrefix(step.Run, "go install") && (all.code == 0 || step.If != "") {
			r := s.try(tool(s.t, "bash"), "-e", "-c", step.Run)
			all = result{all.stdout + r.stdout, all.stderr + r.stderr, max(all.code, r.code)}
		}
	}
	return all
}

// onRunner gives a repository what its jobs get. The runner's folder is for programs, temporary files and the summary.
func onRunner(repo *shell) (job, runner *shell) {
	runner = newShell(repo.t)
	path := strings.TrimSpace(repo.run("sh", "-c", `echo "$PATH"`).stdout)
	return repo.with("PATH="+runner.dir+":"+filepath.Dir(talosgen(repo.t))+":"+path, "SPECS=staging/cluster.hcl\nproduction/cluster.hcl\n",
		"RUNNER_TEMP="+runner.dir, "GITHUB_STEP_SUMMARY="+runner.path("summary"), "GITHUB_REPOSITORY=o/r", "GITHUB_WORKFLOW=talosgen",
		"GITHUB_RUN_ID=1", "GITHUB_RUN_ATTEMPT=1", "NUMBER=1", "FROM_FORK=false"), runner
}

func (s *shell) script(name, text string) {
	s.write(name, "#!/bin/sh\n"+text)
	s.run("chmod", "+x", name)
}

// environments renders a repository with two specs, each with some text added.
func environments(t *testing.T, toStaging, toProduction string) *shell {
	t.Helper()
	repo := newShell(t)
	for name, text := range map[string]string{"staging": toStaging, "production": toProduction} {
		sh := repo.in(name)
		sh.write("cluster.hcl", strings.Replace(examples("README.md")["hcl"][0], "homelab", name, 1)+text)
		sh.run(talosgen(t), "render")
	}
	return repo
}

// review runs the workflow's own scripts on the last commit, with a script in place of GitHub's CLI.
func review(repo *shell, times int) (r result, runner *shell) {
	job, runner := onRunner(repo)
	runner.script("gh", `case "$*" in *--paginate*) cat ids 2>/dev/null || true ;; *) echo "$*" >>calls; echo 7 >ids ;; esac`)
	for range times {
		r = job.runJob("github-workflow.yml", "review")
	}
	return r, runner
}

func TestUsersWorkflow(t *testing.T) {
	t.Parallel()
	repo := environments(t, "", "")
	staging, production := repo.in("staging"), repo.in("production")
	repo.commitAll()
	staging.edit(`"8GiB"`, `"16GiB"`)
	staging.run(talosgen(t), "render")
	production.edit("count    = 4", "count    = 5")
	production.run(talosgen(t), "render", "--child")
	repo.commitAll()

	r, runner := review(repo, 2)
	want := "api --silent repos/o/r/issues/1/comments --field body=@comment.md\n" +
		"api --silent --method PATCH repos/o/r/issues/comments/7 --field body=@comment.md\n"
	sections := regexp.MustCompile(`(?s)## staging/cluster.hcl.*\| reboot \| 4 workers.*## production/cluster.hcl.*\| create \| 1 worker`)
	if calls, comment := runner.read("calls"), runner.read("comment.md"); r.code != 0 || calls != want || !sections.MatchString(comment) {
		t.Errorf("%s\ncalls:\n%s\ncomment:\n%s", r, calls, comment)
	}

	// A mistake in the first spec fails the job, and hides nothing of the second.
	staging.edit("cores", "coers")
	production.edit("count    = 5", "count    = 4")
	repo.commitAll()
	if r, runner = review(repo, 1); r.code == 0 {
		t.Errorf("the job passed:\n%s", r)
	}
	contains(t, r.stderr, "coers", `Run "talosgen render" on production/cluster.hcl`)
	contains(t, runner.read("comment.md"), "could not compare this spec", "| **destroy** | 1 worker")
}

func TestAChangedBaseIsReportedForEachSpec(t *testing.T) {
	t.Parallel()
	repo, base := newShell(t), strings.Replace(examples("README.md")["hcl"][0], ` "homelab"`, "", 1)
	for _, version := range []string{"1.13.8", "1.13.9"} {
		repo.write("base.hcl", strings.Replace(base, "1.13.9", version, 1))
		for _, name := range []string{"staging", "production"} {
			repo.write(name+"/cluster.hcl", fmt.Sprintf("extends = \"../base.hcl\"\ncluster %q {}\n", name))
			repo.in(name).run(talosgen(t), "render")
		}
		repo.commitAll()
	}
	r, runner := review(repo, 1)
	if comment := runner.read("comment.md"); r.code != 0 || strings.Count(comment, "| upgrade | 4 workers") != 2 {
		t.Errorf("%s\ncomment:\n%s", r, comment)
	}
}

func TestALongCommentIsShortened(t *testing.T) {
	t.Parallel()
	repo := environments(t, "", "")
	repo.commitAll()
	patch := []byte("machine:\n  sysctls:\n")
	for i := range 1200 {
		patch = fmt.Appendf(patch, "    net.example.setting%d: '1'\n", i)
	}
	for _, name := range []string{"staging", "production"} {
		repo.write(name+"/long.yaml", string(patch))
		repo.in(name).edit("count    = 4", "count = 4\npatches = [\"long.yaml\"]")
		repo.in(name).run(talosgen(t), "render")
	}
	repo.commitAll()
	r, runner := review(repo, 1)
	comment, summary := runner.read("comment.md"), runner.read("summary")
	if r.code != 0 || len(comment) > 65536 || len(summary) <= 65536 || strings.Count(comment, "| live | 4 workers") != 2 || strings.Contains(comment, "<details>") {
		t.Errorf("%s\nthe summary has %d bytes, and the comment is:\n%s", r, len(summary), comment)
	}
}

// TestHookChecksEachSpec runs the hook's command with the arguments of the manual.
func TestHookChecksEachSpec(t *testing.T) {
	t.Parallel()
	var hooks []struct{ Entry string }
	var config struct {
		Repos []struct{ Hooks []struct{ Args []string } }
	}
	if err := errors.Join(yaml.Unmarshal(must(os.ReadFile(inRepository(".pre-commit-hooks.yaml"))), &hooks),
		yaml.Unmarshal([]byte(examples("docs/pull-requests.md")["yaml"][0]), &config)); err != nil {
		t.Fatal(err)
	}
	repo := environments(t, "", "")
	repo.in("production").edit(`"8GiB"`, `"16GiB"`)
	var codes []int
	for _, hook := range config.Repos[0].Hooks {
		codes = append(codes, repo.try(talosgen(t), append(strings.Fields(hooks[0].Entry)[1:], hook.Args...)...).code)
	}
	if !slices.Equal(codes, []int{0, 2}) {
		t.Errorf("the exit codes are %v, and only production is stale", codes)
	}
}

func TestRenovateFindsBothVersions(t *testing.T) {
	config := decode[struct {
		CustomManagers []struct{ MatchStrings []string }
	}](t, string(must(os.ReadFile(example("renovate.json")))))
	spec := strings.Replace(goldenCase(t, "minimal").read("cluster.hcl"), `"1.36.3"`, `"v1.36.3"`, 1)
	for i, want := range []string{"1.13.9", "1.36.3"} {
		if m := regexp.MustCompile(config.CustomManagers[i].MatchStrings[0]).FindStringSubmatch(spec); m == nil || m[1] != want {
			t.Errorf("manager %d found %q, want %s", i, m, want)
		}
	}
}

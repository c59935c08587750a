package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

func example(name string) string { return filepath.Join(tools.Root(), "examples", name) }

func TestWorkflowsPassActionlint(t *testing.T) {
	ours := must(filepath.Glob(filepath.Join(tools.Root(), ".github", "workflows", "*")))
	newShell(t).run(tool(t, "actionlint"), append(ours, example("github-workflow.yml"))...)
}

// commitAll makes the folder a repository if it is none, and commits it.
func (s *shell) commitAll() {
	git := tool(s.t, "git")
	s.run(git, "init", "-q")
	s.run(git, "add", ".")
	s.run(git, "-c", "user.name=test", "-c", "user.email=test@example.net", "-c", "commit.gpgsign=false", "commit", "-qm", "change")
}

// TestUsersWorkflow runs the workflow's own scripts, with a script in place of GitHub's CLI.
func TestUsersWorkflow(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal(must(os.ReadFile(example("github-workflow.yml"))), &workflow); err != nil {
		t.Fatal(err)
	}
	sh, runner := goldenCase(t, "minimal"), newShell(t)
	sh.commitAll()
	sh.edit(`"8GiB"`, `"16GiB"`)
	sh.run(talosgen(t), "render")
	sh.commitAll()

	runner.write("gh", `#!/bin/sh
case "$*" in *--paginate*) cat ids 2>/dev/null || true ;; *) echo "$*" >>calls; echo 7 >ids ;; esac`)
	runner.run("chmod", "+x", "gh")
	sh = sh.with("PATH="+runner.dir+":"+filepath.Dir(talosgen(t))+":"+os.Getenv("PATH"), "SPEC=cluster.hcl", "RUNNER_TEMP="+runner.dir,
		"GITHUB_STEP_SUMMARY="+runner.path("summary"), "GITHUB_REPOSITORY=o/r", "NUMBER=1", "FROM_FORK=false")
	for range 2 {
		for _, step := range workflow.Jobs["review"].Steps {
			if step.Run != "" && !strings.HasPrefix(step.Run, "go install") {
				sh.run(tool(t, "bash"), "-e", "-c", step.Run)
			}
		}
	}
	want := "api --silent repos/o/r/issues/1/comments --field body=@comment.md\n" +
		"api --silent --method PATCH repos/o/r/issues/comments/7 --field body=@comment.md\n"
	if calls, comment := runner.read("calls"), runner.read("comment.md"); calls != want || !strings.Contains(comment, "| reboot | 4 workers") {
		t.Errorf("calls:\n%s\ncomment:\n%s", calls, comment)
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

package rollout

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/tofu"
)

// remedies are for the providers' errors that people meet most.
var remedies = []struct {
	symptom *regexp.Regexp
	remedy  string
}{
	{regexp.MustCompile(`(?i)\b403\b|permission check failed`), `The credentials lack a privilege. "talosgen doctor" names it, and with --print-setup prints the commands that grant it.`},
	{regexp.MustCompile(`(?i)can't lock file|cfs-lock|lock.*got timeout`), "Proxmox timed out on a storage lock. Run apply again with --parallelism 1."},
	{regexp.MustCompile(`(?i)(VM|CT) \d+ already exists|config file already exists`), "Another guest has this VM ID. Choose a free one with first_id or vm_id."},
	{regexp.MustCompile(`(?i)content.{0,10}import|import.{0,10}content`), `The image datastore does not allow import content, which takes Proxmox 8.4. "talosgen doctor" prints the command that allows it.`},
	{regexp.MustCompile(`(?i)(role|user|pool|token)\b.*already exists`), "An interrupted run made it, or it is somebody else's. If nothing uses it, delete it in Proxmox and run apply again."},
	{regexp.MustCompile(`\b595\b`), `A Proxmox host is down, and tofu can neither plan nor apply without it. Start it, or if it is dead, "talosgen forget" its nodes.`},
}

var keyOfAddress = regexp.MustCompile(`\["([^"/]+)`)

// inWords gives a diagnostic with its node, or its host, and the remedy if one is known.
func (r *run) inWords(d tofu.Diagnostic) string {
	text := strings.TrimSpace(d.Summary + "\n" + d.Detail)
	if m := keyOfAddress.FindStringSubmatch(string(d.Address)); m != nil && d.Address.Resource() != schematicResource {
		text = m[1] + ": " + text
	} else if d.Address != "" {
		text = string(d.Address) + ": " + text
	}
	for _, known := range remedies {
		if known.symptom.MatchString(d.Summary + " " + d.Detail) {
			return text + "\n" + known.remedy
		}
	}
	return text
}

// explain rewords the errors of a plan or an apply.
func (r *run) explain(err error) error {
	failure, ok := errors.AsType[*tofu.Error](err)
	if !ok {
		return err
	}
	var text strings.Builder
	for _, d := range failure.Errors {
		fmt.Fprintf(&text, "\n\n  %s", strings.ReplaceAll(r.inWords(d), "\n", "\n  "))
	}
	if r.applied {
		text.WriteString("\n\nWhat was done is recorded. Run the command again to go on from there.")
	}
	return fmt.Errorf("%s failed:%s", failure.Command, &text)
}

// tofu's and the providers' warnings that talosgen has its own words for, or has caused.
const dryRunFailed = "Cannot check reboot requirement"

var expectedWarnings = []string{dryRunFailed, "Reboot prevented", "Resource targeting is in effect", "Applied changes may be incomplete"}

func (r *run) warn(warnings []tofu.Diagnostic) {
	for _, w := range warnings {
		if !slices.ContainsFunc(expectedWarnings, func(summary string) bool { return strings.HasPrefix(w.Summary, summary) }) {
			r.ui.Warnf("%s", r.inWords(w))
		}
	}
}

package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// reviewConfig adds what happens to the config and the image of a node that keeps its VM.
func (c *Cluster) reviewConfig(j *Job, n *Node, changes []snapshot.Change) {
	first := snapshot.FindChange(changes, snapshot.PartFirstConfig.Of(n.Name))
	current := snapshot.FindChange(changes, snapshot.PartConfig.Of(n.Name))
	j.Configure = current != nil && current.Verb != snapshot.Update
	switch isAdopted := n.IsOurs() || !n.inMaintenance() && c.State.Value.Bootstrapped && !n.VM.Tagged; {
	case !j.Configure || n.Stray:
	case isAdopted:
		j.because(ConfigUnrecorded, spec.Live)
	default:
		j.because(Unfinished, spec.Create)
	}
	// A VM without the tag has been adopted, and so has a config that the state does not know of.
	awaitsFirstConfig := first != nil && n.VM.Running && !n.IsOurs() && n.VM.Tagged
	if n.inMaintenance() || awaitsFirstConfig {
		j.Fate, j.PowerCycle = Add, false
		if !j.Configure {
			j.because(WasReset, spec.Create)
		}
		return
	}
	// While an input is unknown, the provider plans the config that it has.
	if n.IsControlPlane() && current != nil && current.Verb == snapshot.Update && createsTokens(changes) {
		j.because(NewTokens, spec.Live)
	}
	if n.IsControlPlane() && n.Talos.Etcd.State == snapshot.EtcdLeft {
		j.Reboot = true
		j.because(LeftEtcd, spec.Reboot)
	}
	if _, j.Rejoin = c.unstartedMemberOf(n); j.Rejoin {
		j.because(JoinStuck, spec.Live)
	}
	if j.Register = n.IsOurs() && c.Kubernetes.Known() && !n.Registered && !j.Restarts(); j.Register {
		j.because(Unregistered, spec.Live)
	}
	if config := c.Configs[n.Name].Value; config.Before != nil && config.After != nil {
		c.reviewImage(j, n, &config)
		j.reviewFields(n, &config)
		j.reviewDue(n)
		// The upgrade has to go before the config that would withdraw it.
		if j.Upgrade && len(config.Staged) > 0 && (j.ConfigRefused || first != nil) {
			j.add(Cause{Kind: StagedTakesHold, Fields: config.Staged, Effect: spec.Reboot})
		}
	}
}

// due is the restart that a run has noted on the node's Node, if that is still to come.
func (n *Node) due() (_ snapshot.Due, isDue bool) {
	return n.Object.Due, n.Object.Due.Boot != "" && n.Object.Due.Boot == n.Talos.BootID
}

// reviewDue installs the wanted image over one that may wait for the next boot, even if the node runs that already.
func (j *Job) reviewDue(n *Node) {
	switch due, isDue := n.due(); {
	case isDue && due.Upgrade && !j.Upgrade:
		j.Upgrade = true
		j.because(ImageInstalled, spec.Upgrade)
	case isDue && !j.Restarts():
		j.Reboot = true
		j.because(RebootDue, spec.Reboot)
	}
}

func createsTokens(changes []snapshot.Change) bool {
	return slices.ContainsFunc(changes, func(c snapshot.Change) bool {
		return c.Part == snapshot.PartToken && (c.Verb == snapshot.Create || c.Verb == snapshot.Replace)
	})
}

// reviewFields names each setting that changes in the config, and then the fields that none stands for.
func (j *Job) reviewFields(n *Node, config *snapshot.ConfigChange) {
	if old := oldTaints(n, config); n.Registered && !slices.Equal(old, config.After.Taints) {
		j.Retaint, j.Disturbs = true, true
		j.nameSetting(spec.BlockMachine, "taints", "", taintList(old), taintList(config.After.Taints))
	}
	if len(config.Fields) == 0 {
		// A kill has left a config for the next boot, and its edit has been undone since.
		if len(config.Staged) > 0 {
			j.Configure, j.Resend = true, config.Sent
			j.add(Cause{Kind: StagedWithdrawn, Fields: config.Staged, Effect: spec.Live})
		}
		return
	}
	j.Configure, j.Resend, j.ConfigRefused = true, config.Sent, config.DryRun == snapshot.RefusesToRun
	j.Disturbs = j.Disturbs || slices.ContainsFunc(config.Fields, mayBreakNode)
	j.NewKubelet, j.NewEndpoint = slices.Contains(config.Fields, spec.FieldKubeletImage), slices.Contains(config.Fields, spec.FieldEndpoint)
	for _, disk := range config.Reformats {
		j.add(Cause{Kind: DiskReformatted, Key: disk, Effect: spec.Destroy, DiskOnly: true})
	}
	j.nameSettings(config.Before, config.After)

	rest := Cause{Kind: ConfigChanges, Effect: spec.Live, Fields: slices.DeleteFunc(slices.Clone(config.Fields), j.names)}
	if needsReboot(n, config) {
		j.Reboot, rest.Effect = true, spec.Reboot
	}
	if j.Resend {
		rest.Kind = ConfigNotInForce
	}
	if j.Resend || len(rest.Fields) > 0 || rest.Effect == spec.Reboot {
		j.add(rest)
	}
}

func (j *Job) nameSettings(was, is *snapshot.Config) {
	cluster := func(setting, before, after string) { j.nameSetting(spec.BlockCluster, setting, "", before, after) }
	cluster("kubernetes_version", was.Kubernetes, is.Kubernetes)
	cluster("vip", was.VIP, is.VIP)
	cluster("pod_cidrs", strings.Join(was.PodCIDRs, ", "), strings.Join(is.PodCIDRs, ", "))
	cluster("service_cidrs", strings.Join(was.ServiceCIDRs, ", "), strings.Join(is.ServiceCIDRs, ", "))
	cluster("dns_domain", was.DNSDomain, is.DNSDomain)
	cluster("endpoint", was.Endpoint, is.Endpoint)
	if !j.Retaint {
		j.nameSetting(spec.BlockMachine, "taints", "", taintList(was.Taints), taintList(is.Taints))
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was.Labels)), maps.Keys(is.Labels))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		j.nameSetting(spec.BlockMachine, "labels", key, label(was.Labels, key), label(is.Labels, key))
	}
}

func (j *Job) nameSetting(block, setting, key, was, is string) {
	if was != is {
		j.add(Cause{Kind: SettingChanges, Block: block, Setting: setting, Key: key, Old: was, New: is, Effect: spec.ImpactOf(block, setting).Effect()})
	}
}

// NamedFields are the parts of a config that a setting of its own decides, and that a plan shows as that setting.
var NamedFields = slices.Concat(spec.ImpactOf(spec.BlockCluster, "kubernetes_version").Fields, []string{
	spec.FieldInstaller, spec.FieldLabels, spec.FieldTaints, spec.FieldEndpoint, spec.FieldPodSubnets, spec.FieldServiceSubnets, spec.FieldDNSDomain,
})

// names reports whether one of the job's causes is the setting behind a field.
func (j *Job) names(field string) bool {
	return snapshot.IsUnder(field, NamedFields) && slices.ContainsFunc(j.Causes, func(c Cause) bool {
		return c.Block != "" && snapshot.IsUnder(field, spec.ImpactOf(c.Block, c.Setting).Fields)
	})
}

// mayBreakNode holds for all but a few fields, be they ever so live: think of a node's network.
// The installer's name is only read by an upgrade, which is judged by what the node runs.
func mayBreakNode(field string) bool {
	impact, named := spec.ImpactOfField(field)
	return field != spec.FieldInstaller && (!named || impact.Pace > spec.Together)
}

// needsReboot reports whether it takes one to bring a config into force.
func needsReboot(n *Node, config *snapshot.ConfigChange) bool {
	leavesItToUs := !n.Talos.Version.Line().Before(talos.NeverReboots) && change.ConfigEffect(config.Fields) == spec.Reboot
	return talosReboots(n, config) || leavesItToUs || len(config.ReadAtBoot) > 0
}

// talosReboots reports whether the node itself would, if it were let. Its dry run knows best.
func talosReboots(n *Node, config *snapshot.ConfigChange) bool {
	if config.DryRun == snapshot.TakesReboot || config.DryRun == snapshot.TakesLive {
		return config.DryRun == snapshot.TakesReboot
	}
	return n.Talos.Version.Line().Before(talos.NeverReboots) && change.ConfigEffect(config.Fields) == spec.Reboot
}

// oldTaints are those that talosgen last gave the Node, or else those that it took when it joined.
func oldTaints(n *Node, config *snapshot.ConfigChange) []snapshot.Taint {
	if n.Object.SetTaints != nil {
		return *n.Object.SetTaints
	}
	return config.Before.Taints
}

func taintList(taints []snapshot.Taint) string {
	words := make([]string, len(taints))
	for i, t := range taints {
		words[i] = t.String()
	}
	return strings.Join(words, ", ")
}

func label(labels map[string]string, key string) string {
	if value, ok := labels[key]; ok {
		return cmp.Or(value, `""`)
	}
	return ""
}

package model

import (
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
)

// drawHosts gives a history HA, devices and storage, and puts commands for hosts in the place of some others.
func drawHosts(d Dice, h *History) {
	h.Hosts = Hosts{HasHA: d.oneIn(2), NamesHosts: d.oneIn(4), HasStorage: d.oneIn(3), HasHooks: d.oneIn(3), Pinned: pick[nodeSet](d, 0, allWorkers, allWorkers, allWorkers|1)}
	drained := d(maxChoice)
	for i := range h.Turns {
		t := &h.Turns[i]
		if !d.oneIn(3) {
			t.Call = Call{Command: pick(d, DrainHost, DrainHost, DrainHost, ReturnHost, ReturnHost, RollHosts, RollHosts, RollHosts, StopCluster, StartCluster), Choice: drained, Insists: !d.oneIn(4), NoMigrate: d.oneIn(4)}
		}
		if t.Command.isForHosts() && d.oneIn(2) {
			t.Faults = []Fault{{Kind: pick(d, KilledBefore, KilledAfter, Interrupted), When: InAction, Skip: d(30), Choice: d(maxChoice)}}
		} else if d.oneIn(3) {
			t.Faults = append(t.Faults, Fault{Kind: pick(d, VMMoved, HostDies), When: pick(d, whileItWaits...), Choice: d(maxChoice), Lasts: pick(d, 0, 5*time.Minute)})
		}
	}
}

const allWorkers = nodeSet(1<<maxNodes - 1<<perRole)

// resumes runs a command for hosts again after nothing but a kill, and demands that it finishes.
func (p *player) resumes(t *Turn, options decide.Options, before [maxNodes]host) {
	p.pass(t.Pause)
	end := p.run(t.Command, options, "here", nil)
	// A kill may hide that it would have been refused. And a run that begins within a second may meet an order that is still on its way.
	if addFlags(&options, end.Violations) || !end.Done && t.Pause <= time.Second {
		p.pass(time.Minute)
		end = p.run(t.Command, options, "here", nil)
	}
	if p.outcome.Breach != nil {
		return
	} else if !end.Done {
		p.breaks(Finishes, "%s does not go on after a kill: %s", t.Command, summary(end.Violations))
	}
	p.newRun(t.Command, options, &p.spec, "here").judgeEnd(before)
}

func onlyKills(faults []Fault) bool {
	return len(faults) > 0 && !slices.ContainsFunc(faults, func(f Fault) bool { return f.Kind > Interrupted })
}

// returnDrainedHost may fail at its wait for a healthy cluster, since apply mends that.
func (p *player) returnDrainedHost() {
	for range 3 { // a locked VM takes another run
		if h, isAny := p.drainedHost(); isAny && p.outcome.Breach == nil && p.unfinished != Destroy {
			p.run(ReturnHost, decide.Options{Host: hostNames[h]}, "here", nil)
			p.pass(15 * time.Minute)
		}
	}
}

package model

import "github.com/talosgen/talosgen/internal/decide"

// judgeTurn lets only one run change the cluster at a time, and none by a plan that another has
// made stale. A run that has just failed to read the Lease cannot know, and a recovery or a stop
// takes the Lease from whoever has it.
func (r *run) judgeTurn(action decide.Action) {
	if r.approved == nil || r.command == Recover || r.command == StopCluster {
		return
	}
	if _, takes := action.(decide.TakeLease); takes && !r.hasReadState {
		r.isStale = r.state.Serial != r.approved.Serial
	}
	holder := r.kubernetes.lease.holder
	switch {
	case action.Reach() != decide.World:
	case r.isStale:
		r.breaks(NoSurprise, "%s acts on a plan from before another run has changed the state", r)
	case r.renews && r.hasAPI() && holder.Run != "" && holder != r.options.Holder && !r.missedLease && holder.Command != string(Recover):
		r.breaks(KeepsQuorum, "%s acts while another run has the Lease", r)
	}
}

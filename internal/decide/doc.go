// Package decide holds every judgement about a running cluster, as pure functions of a snapshot.
//
// A [Command] has three parts. Survey asks for the looks that a plan needs. Review gives each node
// its job, and lists the violations. Once a person has approved that, Next gives one decision at a
// time: what to look at, what to wait for, what to do, or why to stop.
//
// Nothing here has a clock, a client or a sentence. The time is the snapshot's, and all that a run
// remembers is its [Past]. A run that starts without one may repeat a wait or a restart, and
// nothing worse.
package decide

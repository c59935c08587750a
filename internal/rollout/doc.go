// Package rollout runs the commands that look at or change a cluster. It has the loop that follows
// their decisions, keeps the Lease, and asks the one question.
//
// It keeps no journal. Each run derives what is left to do from the state, Proxmox and the nodes,
// so a run that was killed is resumed by running it again.
package rollout

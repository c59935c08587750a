// Package lab stands in for what tests cannot have: Sidero's Talos provider and the servers that
// the module talks to. It is a Go module of its own, imports nothing of the product, and drives
// the talosgen binary from outside.
//
// [Start] runs a Proxmox API, an Image Factory, a Talos node in each VM and, from the bootstrap on,
// a real Kubernetes API server. Each lab has a /24 of loopback to itself, so several can run at once.
package lab

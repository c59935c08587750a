// Package e2e tests the built talosgen binary and its modules with the real tofu, Terraform,
// Proxmox provider, talosctl and tflint. A test whose tool is missing skips, or fails under CI=true.
//
// "make test" has ten minutes on two cores. A scenario that does not fit is named TestLong, which
// leaves it to "make test-long".
package e2e

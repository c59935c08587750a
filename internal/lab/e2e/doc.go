// Package e2e tests the built talosgen binary and its modules with the real tofu, Terraform,
// Proxmox provider, talosctl and tflint. A test whose tool is missing skips, or fails under CI=true.
package e2e

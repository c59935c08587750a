package doctor

import "github.com/talosgen/talosgen/internal/diag"

// addonsTrustProxmox looks at the programs that call Proxmox from within the cluster. They have no
// setting for a CA, and SSL_CERT_FILE holds only on this machine.
func (e *exam) addonsTrustProxmox() {
	clients := e.addons.PublicRootsOnly
	if len(clients) == 0 || e.cluster.Proxmox.Insecure.Val || !e.api.HasOwnAuthority() {
		return
	}
	// Without its cloud controller a new node runs no pod. Other work is no worse for this.
	verdict := Warn
	if len(e.work.Created) > 0 && e.addons.Talos.ExternalCloud {
		verdict = Fail
	}
	e.add(verdict, "certificate", "It is from Proxmox's own CA, which %s would not trust. Mount that CA as the manual's page on add-ons shows, give Proxmox a certificate from a public CA, or write insecure = true in the proxmox block.",
		diag.Join(clients, "and"))
}

// adviceForAddons completes the advice to do without insecure.
func (e *exam) adviceForAddons() string {
	if len(e.addons.PublicRootsOnly) == 0 || !e.api.HasOwnAuthority() {
		return ""
	}
	return " First mount that CA in " + diag.Join(e.addons.PublicRootsOnly, "and") + ", as the manual's page on add-ons shows."
}

package component

import (
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/talos"
)

// DeniedBy reports whether a release line of Talos keeps a flag for itself.
func (p Program) DeniedBy(line talos.Minor, flag string) bool {
	return slices.ContainsFunc(denied[p], func(g group) bool {
		applies := line.Minor >= g.since && (g.until == 0 || line.Minor < g.until)
		return applies && slices.Contains(strings.Fields(g.names), flag)
	})
}

// denied counts in releases of Talos. It has the merge policies of Talos's k8s controllers, and the deny
// list of its etcd service.
var denied = map[Program][]group{
	Kubelet: {{names: `bootstrap-kubeconfig cert-dir config container-runtime container-runtime-endpoint kubeconfig`}},
	APIServer: {
		{names: `authorization-config client-ca-file encryption-provider-config etcd-cafile etcd-certfile etcd-keyfile etcd-servers
			kubelet-client-certificate kubelet-client-key proxy-client-cert-file proxy-client-key-file requestheader-client-ca-file
			service-account-key-file service-account-signing-key-file tls-cert-file tls-private-key-file`},
		{since: 14, names: `tls-min-version`},
	},
	ControllerManager: {{names: `authentication-kubeconfig authorization-kubeconfig cluster-signing-cert-file cluster-signing-key-file
		root-ca-file service-account-private-key-file`}},
	Scheduler: {{names: `authentication-kubeconfig authorization-kubeconfig config kubeconfig`}},
	Proxy:     {{names: `kubeconfig`}},
	Etcd: {
		{names: `auto-tls cert-file client-cert-auth data-dir key-file listen-client-urls listen-peer-urls name peer-auto-tls
			peer-cert-file peer-client-cert-auth peer-key-file peer-trusted-ca-file trusted-ca-file`},
		{until: 14, names: `experimental-compact-hash-check-enabled experimental-initial-corrupt-check experimental-watch-progress-notify-interval`},
		{since: 14, names: `feature-gates listen-client-http-urls tls-min-version watch-progress-notify-interval`},
	},
}

package addon

func (b *builder) metricsServer() {
	a := &b.cluster.Addons.MetricsServer
	if !a.Exists() {
		return
	}
	note(b, "addon metrics-server", "", a)
	values := tree{}
	// Unless something approves their requests, kubelets sign their own certificates.
	if !b.Talos.ServingCerts {
		values["args"] = []string{"--kubelet-insecure-tls"}
	}
	b.install(pinned{
		Chart:  Chart{Owner: "metrics-server", Namespace: "kube-system", Source: Source{Repository: "https://kubernetes-sigs.github.io/metrics-server", Chart: "metrics-server", Version: "3.13.1"}},
		values: values,
	}, a.Chart)
}

package addon

import "cmp"

func (b *builder) argoCD() {
	a := &b.cluster.Addons.ArgoCD
	if !a.Exists() {
		return
	}
	const namespace = "argocd"
	note(b, "addon argocd", "", a)
	// A hook makes the password of its Redis.
	r := pinned{Chart: Chart{Owner: "argocd", Namespace: namespace, Source: Source{Repository: "https://argoproj.github.io/argo-helm", Chart: "argo-cd", Version: "10.1.1"}, Hooks: true}}
	r.values = tree{"fullnameOverride": "argocd"}
	if b.follows(a) {
		r.objects = []tree{object("argoproj.io/v1alpha1", "Application", tree{"name": "root", "namespace": namespace}, tree{
			"project":     "default",
			"source":      tree{"repoURL": a.Source.String(), "path": a.Path.String(), "targetRevision": cmp.Or(a.Revision.String(), "HEAD")},
			"destination": tree{"server": "https://kubernetes.default.svc", "namespace": namespace},
			"syncPolicy":  tree{"automated": tree{"prune": true, "selfHeal": true}},
		})}
		// Argo CD finds credentials by this label, and matches them by the URL.
		if s := b.credentials(a, namespace); s != nil {
			s.Labels["argocd.argoproj.io/secret-type"], s.Text["type"], s.Text["url"] = "repository", "git", a.Source.String()
		}
	}
	b.install(r, a.Chart)
}

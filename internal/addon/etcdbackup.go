package addon

import "github.com/talosgen/talosgen/internal/spec"

// Where the job that backs etcd up runs, and what Talos lets it do.
const (
	BackupNamespace = "etcd-backup"
	BackupRole      = "os:etcd:backup"
)

const backupImage = "ghcr.io/siderolabs/talos-backup:v0.1.0-beta.3"

func (b *builder) etcdBackup() {
	const block, name = "addon etcd-backup", "etcd-backup"
	a := &b.cluster.Addons.EtcdBackup
	if !a.Exists() {
		return
	}
	note(b, block, "", a)
	b.Talos.SnapshotsForPods = true
	if s := b.claimSecret(a.Secret, BackupNamespace); s != nil {
		for _, key := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
			if s.Text[key]+s.FromEnv[key]+s.FromFile[key] == "" {
				b.diags.Errorf(a.Secret.At, "Secret lacks a key", `The secret %s has no %s, so no snapshot would be stored. Add that key to its data, from_env or from_file.`, s.Name, key)
			}
		}
	}
	b.namespace(BackupNamespace)
	// Talos writes a talosconfig for its own kind of ServiceAccount into a Secret of that name.
	const account = "talos-credentials"
	b.Manifests = append(b.Manifests, Manifest{Name: string(configStage) + name, Block: block, YAML: b.encode(
		object("talos.dev/v1alpha1", "ServiceAccount", tree{"name": account, "namespace": BackupNamespace}, tree{"roles": []string{BackupRole}}),
		object("batch/v1", "CronJob", tree{"name": name, "namespace": BackupNamespace}, tree{
			"schedule": a.Schedule.String(), "timeZone": "Etc/UTC", "concurrencyPolicy": "Forbid",
			// A job that hangs would otherwise keep all later ones from starting.
			"jobTemplate": tree{"spec": tree{"activeDeadlineSeconds": 3600, "template": tree{"spec": backupPod(a, b.cluster.Name, account)}}},
		}),
	)})
}

func backupPod(a *spec.EtcdBackup, cluster, account string) tree {
	var env []tree
	for _, pair := range [][2]string{
		{"CLUSTER_NAME", cluster}, {"BUCKET", a.Bucket.String()}, {"AWS_REGION", a.Region.String()},
		{"CUSTOM_S3_ENDPOINT", a.Endpoint.String()}, {"AGE_X25519_PUBLIC_KEY", a.Recipient.String()},
	} {
		if pair[1] != "" {
			env = append(env, tree{"name": pair[0], "value": pair[1]})
		}
	}
	if a.Endpoint.Stated() {
		// Few services have a DNS name for each bucket. This release of the program puts the bucket in the path only for "false".
		env = append(env, tree{"name": "USE_PATH_STYLE", "value": "false"})
	}
	const work, nobody = "/work", 65534
	return tree{
		"restartPolicy": "OnFailure", "automountServiceAccountToken": false,
		"tolerations":     []tree{{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}},
		"securityContext": tree{"runAsNonRoot": true, "runAsUser": nobody, "runAsGroup": nobody, "seccompProfile": tree{"type": "RuntimeDefault"}},
		"containers": []tree{{
			"name": "backup", "image": backupImage, "command": []string{"/talos-backup"}, "workingDir": work,
			"env": env, "envFrom": []tree{{"secretRef": tree{"name": a.Secret.String()}}},
			"securityContext": tree{"allowPrivilegeEscalation": false, "capabilities": tree{"drop": []string{"ALL"}}},
			"volumeMounts":    []tree{{"name": "work", "mountPath": work}, {"name": "talos", "mountPath": "/var/run/secrets/talos.dev", "readOnly": true}},
		}},
		"volumes": []tree{{"name": "work", "emptyDir": tree{}}, {"name": "talos", "secret": tree{"secretName": account}}},
	}
}

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/talosgen/talosgen/internal/project"
)

// trial is one run of the scenario, in a folder of its own.
type trial struct {
	*draft
	binary, dir string
	// transcript is that of the step under way.
	transcript bytes.Buffer
	// hasVMs is set from the first apply until a destroy has worked.
	hasVMs bool
}

type step struct {
	name string
	run  func(*trial, context.Context) error
}

const backupFile = "backup.tar.gz"

var scenario = []step{
	{"check the hosts", func(t *trial, ctx context.Context) error {
		t.setVersions(1)
		return errors.Join(t.talosgen(ctx, "--version"), t.talosgen(ctx, "doctor"))
	}},
	{"create", func(t *trial, ctx context.Context) error {
		t.hasVMs = true
		return t.apply(ctx)
	}},
	{"upgrade", func(t *trial, ctx context.Context) error {
		t.setVersions(0)
		return t.apply(ctx)
	}},
	{"resize", func(t *trial, ctx context.Context) error {
		t.raiseMemory()
		return t.apply(ctx)
	}},
	{"replace a control plane", func(t *trial, ctx context.Context) error {
		return t.apply(ctx, "--replace="+t.controlPlanes[0].Name, "--allow-destroy="+t.controlPlanes[0].Name)
	}},
	{"back up", (*trial).backUp},
	{"restore", (*trial).restore},
}

// play stops at the first step that fails, and destroys the cluster whatever has happened.
func (t *trial) play(ctx context.Context) (outcomes []outcome) {
	for _, s := range scenario {
		if outcomes = append(outcomes, t.take(ctx, s)); firstFailure(outcomes) != nil {
			break
		}
	}
	if !t.hasVMs {
		return outcomes
	}
	return append(outcomes, t.take(context.WithoutCancel(ctx), step{"destroy", (*trial).destroy}))
}

func (t *trial) take(ctx context.Context, s step) outcome {
	fmt.Printf("\n== %s\n", s.name)
	t.transcript.Reset()
	began := time.Now()
	err := s.run(t, ctx)
	return outcome{s.name, time.Since(began), err, t.transcript.String()}
}

func (t *trial) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.binary, args...)
	// The user's settings for tofu may lead to another state, and the backups and the providers' sockets are to go with the folder.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "TF_DATA_DIR=") || strings.HasPrefix(pair, "TF_WORKSPACE=") || strings.HasPrefix(pair, "TF_ENCRYPTION=")
	}), "XDG_STATE_HOME="+t.dir, "TMPDIR="+t.dir)
	cmd.Dir = t.dir
	// After a Ctrl-C, talosgen ends its step and saves the state, which destroy needs.
	cmd.Cancel = func() error { return nil }
	return cmd
}

// talosgen runs a command on the spec as it stands, and records what that says.
func (t *trial) talosgen(ctx context.Context, args ...string) error {
	if err := os.WriteFile(filepath.Join(t.dir, project.DefaultSpec), t.Bytes(), 0o600); err != nil {
		return err
	}
	output := io.MultiWriter(os.Stdout, &t.transcript)
	fmt.Fprintln(output, "$ talosgen", strings.Join(args, " "))
	cmd := t.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("talosgen %s: %w", args[0], err)
	}
	return nil
}

// apply ends well only with a healthy cluster. Nothing must then be left to do.
func (t *trial) apply(ctx context.Context, args ...string) error {
	if err := t.talosgen(ctx, append([]string{"apply", "--auto-approve"}, args...)...); err != nil {
		return errors.Join(err, t.talosgen(ctx, "status"))
	}
	return t.talosgen(ctx, "plan", "--detailed-exitcode")
}

func (t *trial) configMaps(ctx context.Context) (corev1client.ConfigMapInterface, error) {
	kubeconfig, err := t.command(ctx, "kubeconfig").Output()
	if err != nil {
		return nil, fmt.Errorf("talosgen kubeconfig: %w", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = time.Minute
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.ConfigMaps(metav1.NamespaceDefault), nil
}

// witness tells by its moment which etcd Kubernetes has.
func witness(moment string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "acceptance"}, Data: map[string]string{"moment": moment}}
}

func (t *trial) backUp(ctx context.Context) error {
	maps, err := t.configMaps(ctx)
	if err != nil {
		return err
	}
	if _, err := maps.Create(ctx, witness("before"), metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := t.talosgen(ctx, "backup", backupFile); err != nil {
		return err
	}
	_, err = maps.Update(ctx, witness("after"), metav1.UpdateOptions{})
	return err
}

func (t *trial) restore(ctx context.Context) error {
	var names []string
	for _, n := range t.controlPlanes {
		names = append(names, n.Name)
	}
	if err := t.talosgen(ctx, "restore", backupFile, "--etcd", "--auto-approve", "--allow-destroy="+strings.Join(names, ",")); err != nil {
		return err
	}
	if err := t.apply(ctx); err != nil {
		return err
	}
	maps, err := t.configMaps(ctx)
	if err != nil {
		return err
	}
	found, err := maps.Get(ctx, witness("").Name, metav1.GetOptions{})
	if err == nil && found.Data["moment"] != "before" {
		return errors.New("a change from after the backup has outlasted the restore")
	}
	return err
}

func (t *trial) destroy(ctx context.Context) error {
	err := t.talosgen(ctx, "destroy", "--auto-approve")
	t.hasVMs = err != nil
	return err
}

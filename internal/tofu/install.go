package tofu

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
	"github.com/opentofu/tofudl"
)

// Tested are the versions that talosgen's tests run with.
var Tested = map[Kind]string{OpenTofu: "1.11.5", Terraform: "1.15.5"}

// Download says what to install and whence. Only Kind is required.
type Download struct {
	Kind    Kind
	Version string
	// Mirror is the URL of a server laid out as the makers' own.
	Mirror string
	// Key is an armoured OpenPGP key that takes the place of the makers'.
	Key string
}

// Install downloads a release, checks its signature and checksum, and puts it into CacheDir.
func Install(ctx context.Context, d Download) (Binary, error) {
	wanted, err := version.NewSemver(cmp.Or(d.Version, Tested[d.Kind]))
	if err != nil || wanted.Core().LessThan(oldest) {
		return Binary{}, fmt.Errorf("%q is not a version from %s on: name one such as %s", d.Version, oldest, Tested[d.Kind])
	}
	fetch := fetchTofu
	if d.Kind == Terraform {
		fetch = fetchTerraform
	}
	d.Mirror = strings.TrimRight(d.Mirror, "/")
	var b Binary
	path, err := PutInCache(d.Kind.binaryName(), func(dir string) (err error) {
		if err := fetch(ctx, d, wanted, dir); err != nil {
			return fmt.Errorf("could not download and verify %s %s, so nothing was installed: %w", d.Kind, wanted, err)
		}
		b, err = inspect(ctx, filepath.Join(dir, d.Kind.binaryName()))
		return err
	})
	b.Path = path
	return b, err
}

// PutInCache has stage write and check a program in a folder of its own, so that only a whole one takes the place of an earlier one.
func PutInCache(name string, stage func(dir string) error) (path string, err error) {
	cache, err := CacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o755)
	}
	if err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(cache, "download-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := stage(staging); err != nil {
		return "", err
	}
	path = filepath.Join(cache, name)
	return path, os.Rename(filepath.Join(staging, name), path)
}

func fetchTofu(ctx context.Context, d Download, wanted *version.Version, dir string) error {
	var options []tofudl.ConfigOpt
	if d.Mirror != "" {
		options = append(options, tofudl.ConfigAPIURL(d.Mirror+"/api.json"), tofudl.ConfigDownloadMirrorURLTemplate(d.Mirror+"/v{{ .Version }}/{{ .Artifact }}"))
	}
	if d.Key != "" {
		options = append(options, tofudl.ConfigGPGKey(d.Key))
	}
	downloader, err := tofudl.New(options...)
	if err != nil {
		return err
	}
	binary, err := downloader.Download(ctx, tofudl.DownloadOptVersion(tofudl.Version(wanted.String())))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, d.Kind.binaryName()), binary, 0o755)
}

func fetchTerraform(ctx context.Context, d Download, wanted *version.Version, dir string) error {
	release := releases.ExactVersion{
		Product: product.Terraform, Version: wanted, InstallDir: dir, Timeout: 30 * time.Minute,
		ApiBaseURL: d.Mirror, ArmoredPublicKey: d.Key,
	}
	_, err := release.Install(ctx)
	return err
}

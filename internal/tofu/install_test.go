package tofu

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ProtonMail/gopenpgp/v2/crypto"
)

// program stands for a binary: all that is asked of it here is its version.
func program(name, version string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\necho '%s v%s'\n", name, version)
}

func check[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// mirror serves release 1.10.0 of both programs on loopback, signed with a key of its own.
func mirror(t *testing.T) (url, key string, files map[string][]byte) {
	t.Helper()
	signer := check(crypto.GenerateKey("test", "test@example.net", "x25519", 0))
	files = map[string][]byte{}
	release := func(sums, signature, archive string, content []byte) {
		files[archive], files[sums] = content, fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), archive)
		files[signature] = check(check(crypto.NewKeyRing(signer)).SignDetached(crypto.NewPlainMessage(files[sums]))).GetBinary()
	}
	platform := runtime.GOOS + "_" + runtime.GOARCH

	var packed bytes.Buffer
	binary, compressed := program("OpenTofu", "1.10.0"), gzip.NewWriter(&packed)
	tarball := tar.NewWriter(compressed)
	err := tarball.WriteHeader(&tar.Header{Name: "tofu", Size: int64(len(binary)), Mode: 0o755, Typeflag: tar.TypeReg})
	check(check(tarball.Write(binary)), errors.Join(err, tarball.Close(), compressed.Close()))
	archive := "tofu_1.10.0_" + platform + ".tar.gz"
	release("tofu_1.10.0_SHA256SUMS", "tofu_1.10.0_SHA256SUMS.gpgsig", archive, packed.Bytes())
	files["api.json"] = fmt.Appendf(nil, `{"versions": [{"id": "1.10.0", "files": [%q, "tofu_1.10.0_SHA256SUMS", "tofu_1.10.0_SHA256SUMS.gpgsig"]}]}`, archive)

	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	check(check(check(w.Create("terraform")).Write(program("Terraform", "1.10.0"))), w.Close())
	archive = "terraform_1.10.0_" + platform + ".zip"
	release("terraform_1.10.0_SHA256SUMS", "terraform_1.10.0_SHA256SUMS.sig", archive, zipped.Bytes())
	files["index.json"] = fmt.Appendf(nil, `{"name": "terraform", "version": "1.10.0", "shasums": "terraform_1.10.0_SHA256SUMS",
		"shasums_signature": "terraform_1.10.0_SHA256SUMS.sig", "builds": [{"os": %q, "arch": %q, "filename": %q, "url": "http://127.0.0.1/%[3]s"}]}`, runtime.GOOS, runtime.GOARCH, archive)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, ok := files[path.Base(r.URL.Path)]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", map[string]string{".json": "application/json", ".zip": "application/zip"}[path.Ext(r.URL.Path)])
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return server.URL, check(signer.GetArmoredPublicKey()), files
}

// isolate gives the test an empty cache and an empty PATH, which it returns.
func isolate(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the binaries here are shell scripts")
	}
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(name, dir)
	}
	return dir
}

func TestInstall(t *testing.T) {
	for _, kind := range []Kind{OpenTofu, Terraform} {
		t.Run(string(kind), func(t *testing.T) {
			isolate(t)
			url, key, files := mirror(t)
			refused := func(why string, d Download) {
				t.Helper()
				_, err := Install(t.Context(), d)
				if _, notFound := Find(t.Context(), ""); err == nil || notFound == nil {
					t.Fatalf("installed %s", why)
				}
			}
			good := Download{kind, "v1.10.0", url, key}
			refused("a release that the makers did not sign", Download{kind, "1.10.0", url, ""})
			refused("a version that is too old", Download{kind, "1.8.0", url, key})
			for name, content := range files {
				if strings.HasPrefix(name, string(kind)) && strings.Contains(name, runtime.GOOS) {
					files[name] = append(bytes.Clone(content), 0)
					refused("an archive that was tampered with", good)
					files[name] = content
				}
			}
			installed, err := Install(t.Context(), good)
			if found, _ := Find(t.Context(), ""); err != nil || found.Path != installed.Path || found.Kind != kind {
				t.Errorf("installed %v (%v), and found %v", installed, err, found)
			}
		})
	}
}

func TestFind(t *testing.T) {
	dir := isolate(t)
	put := func(file, name, version string) {
		check(0, os.WriteFile(filepath.Join(dir, file), program(name, version), 0o755))
	}
	expect := func(path, want string) {
		t.Helper()
		b, err := Find(t.Context(), path)
		got := fmt.Sprint(err)
		if err == nil {
			got = b.String()
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect("", "talosgen install tofu")
	put("tofu", "OpenTofu", "1.8.9")
	expect("", "is too old")
	put("terraform", "Terraform", "1.9.0")
	expect("", "Terraform 1.9.0")
	put("tofu", "OpenTofu", "1.12.0-beta1")
	expect("", "OpenTofu 1.12.0-beta1")
	expect("terraform", "Terraform 1.9.0")
	put("other", "Vault", "1.20.0")
	expect(filepath.Join(dir, "other"), "neither OpenTofu nor Terraform")
	expect("absent", "--binary does not name a program")
}

//go:build unix

package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ProtonMail/gopenpgp/v2/crypto"
)

func program(version string) []byte { return []byte("#!/bin/sh\necho v" + version + "+g1234\n") }

func TestInstallAndFind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, dir)
	}
	must(0, os.WriteFile(filepath.Join(dir, "helm"), program("3.18.0"), 0o755))
	if _, err := Find(t.Context(), ""); !errors.Is(err, ErrMissing) {
		t.Fatalf("with Helm 3 alone: %v", err)
	}
	if _, err := Find(t.Context(), "helm"); err == nil || !strings.Contains(err.Error(), "is Helm 3.18.0") {
		t.Errorf("with Helm 3 named: %v", err)
	}

	var packed bytes.Buffer
	platform, compressed := runtime.GOOS+"-"+runtime.GOARCH, gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	must(0, errors.Join(archive.AddFS(fstest.MapFS{platform + "/helm": {Data: program("4.1.0")}}), archive.Close(), compressed.Close()))
	name, signer := "helm-v4.1.0-"+platform+".tar.gz", must(crypto.GenerateKey("test", "test@example.net", "x25519", 0))
	files := fstest.MapFS{
		name:                {Data: packed.Bytes()},
		name + ".sha256sum": {Data: []byte("0000  " + name)},
		name + ".asc":       {Data: []byte(must(must(must(crypto.NewKeyRing(signer)).SignDetached(crypto.NewPlainMessage(packed.Bytes()))).GetArmored()))},
	}
	server := httptest.NewServer(http.FileServerFS(files))
	defer server.Close()
	fails := func(d Download, words string) {
		t.Helper()
		d.Mirror = server.URL
		if _, err := Install(t.Context(), d); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want %q in: %v", words, err)
		}
		if h, err := Find(t.Context(), ""); err == nil {
			t.Errorf("%s was installed", h)
		}
	}
	fails(Download{Version: "3.18.0"}, "not a version of Helm 4")
	fails(Download{Version: "4.9.9"}, "404")
	fails(Download{Version: "4.1.0"}, "checksum")
	files[name+".sha256sum"].Data = fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(packed.Bytes()), name)
	fails(Download{Version: "4.1.0", Key: must(must(crypto.GenerateKey("other", "other@example.net", "x25519", 0)).GetArmoredPublicKey())}, "Signature")

	installed := must(Install(t.Context(), Download{Version: "v4.1.0", Mirror: server.URL, Key: must(signer.GetArmoredPublicKey())}))
	if found, err := Find(t.Context(), ""); found != installed || found.Version != "4.1.0" {
		t.Errorf("installed %s, and found %s: %v", installed, found, err)
	}
}

package helm

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ProtonMail/gopenpgp/v2/crypto"

	"github.com/talosgen/talosgen/internal/tofu"
)

// Download says what to install and whence. All of it is optional.
type Download struct {
	Version string
	// Mirror is the URL of a server laid out as the makers' own.
	Mirror string
	// Key is an armoured OpenPGP key that must have signed the archive. Helm's releases have no one key.
	Key string
}

// Install downloads a release, checks it, and puts it where Find looks.
func Install(ctx context.Context, d Download) (Helm, error) {
	version := strings.TrimLeft(cmp.Or(d.Version, Tested), "vV")
	if m := versionLine.FindStringSubmatch("v" + version); m == nil || m[2] != major {
		return Helm{}, fmt.Errorf("%q is not a version of Helm %s: name one such as %s", d.Version, major, Tested)
	}
	binary, err := d.fetch(ctx, version)
	if err != nil {
		return Helm{}, fmt.Errorf("could not download and verify Helm %s, so nothing was installed: %w", version, err)
	}
	var h Helm
	path, err := tofu.PutInCache(binaryName(), func(dir string) (err error) {
		staged := filepath.Join(dir, binaryName())
		if err = os.WriteFile(staged, binary, 0o755); err == nil {
			h, err = inspect(ctx, staged)
		}
		return err
	})
	h.Path = path
	return h, err
}

func (d Download) fetch(ctx context.Context, version string) ([]byte, error) {
	platform, format, extract := runtime.GOOS+"-"+runtime.GOARCH, ".tar.gz", fromTarball
	if runtime.GOOS == "windows" {
		format, extract = ".zip", fromZip
	}
	url := fmt.Sprintf("%s/helm-v%s-%s%s", strings.TrimRight(cmp.Or(d.Mirror, "https://get.helm.sh"), "/"), version, platform, format)
	archive, err := get(ctx, url)
	if err != nil {
		return nil, err
	}
	sum, err := get(ctx, url+".sha256sum")
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(sum, fmt.Appendf(nil, "%x", sha256.Sum256(archive))) {
		return nil, errors.New("the archive does not have its published checksum")
	}
	if d.Key != "" {
		if err := verify(ctx, archive, url+".asc", d.Key); err != nil {
			return nil, err
		}
	}
	return extract(archive, platform+"/"+binaryName())
}

func verify(ctx context.Context, archive []byte, signatureURL, armouredKey string) error {
	key, err := crypto.NewKeyFromArmored(armouredKey)
	if err != nil {
		return fmt.Errorf("the key is not an OpenPGP key: %w", err)
	}
	ring, err := crypto.NewKeyRing(key)
	if err != nil {
		return err
	}
	text, err := get(ctx, signatureURL)
	if err != nil {
		return err
	}
	signature, err := crypto.NewPGPSignatureFromArmored(string(text))
	if err != nil {
		return fmt.Errorf("%s is not a signature: %w", signatureURL, err)
	}
	return ring.VerifyDetached(crypto.NewPlainMessage(archive), signature, crypto.GetUnixTime())
}

func get(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", req.URL.Redacted(), resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func fromZip(archive []byte, name string) ([]byte, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(files, name)
}

func fromTarball(archive []byte, name string) ([]byte, error) {
	files, err := Unpack(archive)
	if err == nil && files[name] == nil {
		err = fmt.Errorf("the archive has no %s", name)
	}
	return files[name], err
}

// Unpack gives the files of a chart, or of any other gzipped tarball.
func Unpack(archive []byte) (map[string][]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err == nil && header.Typeflag == tar.TypeReg {
			files[header.Name], err = io.ReadAll(entries)
		}
		if err != nil {
			return nil, err
		}
	}
}

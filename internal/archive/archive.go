// Package archive packs what is needed to get a cluster back into one file: a gzipped tar, which
// age may encrypt, so that it opens without talosgen too.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"filippo.io/age"
)

// Format is the version of the layout that this program writes.
const Format = 1

// Archive is a backup.
type Archive struct {
	Header
	// State is plain, and Secrets is what "talosctl gen secrets" writes.
	State, Secrets, Lock []byte
	// Etcd is a snapshot, or empty.
	Etcd []byte
}

// Header says what a backup is of.
type Header struct {
	Format  int       `json:"format"`
	Cluster string    `json:"cluster"`
	Made    time.Time `json:"made"`
}

type part struct {
	name    string
	content *[]byte
}

func (a *Archive) parts(header *[]byte) []part {
	return []part{{"backup.json", header}, {"terraform.tfstate", &a.State}, {"secrets.yaml", &a.Secrets}, {"cluster.lock.hcl", &a.Lock}, {"etcd.snapshot", &a.Etcd}}
}

// Pack gives the archive's file, not yet encrypted.
func (a *Archive) Pack() ([]byte, error) {
	a.Format = Format
	header, err := json.Marshal(a.Header)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // a level that exists
	files := tar.NewWriter(zipped)
	for _, p := range a.parts(&header) {
		if len(*p.content) == 0 {
			continue
		}
		if err := files.WriteHeader(&tar.Header{Name: p.name, Mode: 0o600, Size: int64(len(*p.content)), ModTime: a.Made}); err != nil {
			return nil, err
		}
		if _, err := files.Write(*p.content); err != nil {
			return nil, err
		}
	}
	err = errors.Join(files.Close(), zipped.Close())
	return out.Bytes(), err
}

// ErrNotArchive means that a file is something else.
var ErrNotArchive = errors.New("it is not a backup of talosgen's")

// Unpack reads what Pack gave.
func Unpack(data []byte) (*Archive, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, ErrNotArchive
	}
	a, header := new(Archive), []byte(nil)
	for files := tar.NewReader(zipped); err == nil; {
		var file *tar.Header
		file, err = files.Next()
		for _, p := range a.parts(&header) {
			if err == nil && file.Name == p.name {
				*p.content, err = io.ReadAll(files)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, zipped) // the checksum is at the very end
	}
	switch {
	case err != nil:
		return nil, damaged(err)
	case json.Unmarshal(header, &a.Header) != nil:
		return nil, ErrNotArchive
	case a.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this talosgen reads up to format %d: update talosgen", a.Format, Format)
	}
	return a, nil
}

// Encrypt seals a file for its recipients. With none, it stays as it is.
func Encrypt(plain []byte, recipients ...age.Recipient) ([]byte, error) {
	if len(recipients) == 0 {
		return plain, nil
	}
	var out bytes.Buffer
	w, err := age.Encrypt(&out, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

// ErrLocked means that a file is encrypted for somebody else.
var ErrLocked = errors.New("it is encrypted, and no key that was given opens it")

// Decrypt opens a file that may have been sealed.
func Decrypt(data []byte, identities ...age.Identity) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte("age-encryption.org/")) {
		return data, nil
	}
	r, err := age.Decrypt(bytes.NewReader(data), identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey || len(identities) == 0 {
		return nil, ErrLocked
	}
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, damaged(err)
	}
	return data, nil
}

func damaged(cause error) error {
	return fmt.Errorf("it is damaged or cut short (%w): take another copy", cause)
}

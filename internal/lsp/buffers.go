package lsp

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/spec"
)

// document is a file at one moment. It never changes, so a check can read it beside the next edit.
type document struct {
	uri     protocol.DocumentUri
	path    string // empty for a buffer that is no file yet
	version protocol.Integer
	text    text
}

func (d *document) isLock() bool { return strings.HasSuffix(strings.ToLower(d.path), ".lock.hcl") }

// mayBeSpec is false for the patches and locks that an editor also tells of.
func (d *document) mayBeSpec() bool {
	return d.path == "" || strings.EqualFold(filepath.Ext(d.path), ".hcl") && !d.isLock()
}

// beside gives the path of a file that the document names.
func (d *document) beside(name string) string {
	return filepath.Join(filepath.Dir(d.path), filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
}

// fileID is the same for every name of a file.
type fileID string

func idOf(path string) fileID {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return fileID(resolved)
	}
	return fileID(path)
}

func idOfURI(uri protocol.DocumentUri) fileID {
	if path := pathOf(uri); path != "" {
		return idOf(path)
	}
	return fileID(uri)
}

// buffers are the documents that the editor has open.
type buffers map[fileID]*document

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (b buffers) put(uri protocol.DocumentUri, version protocol.Integer, content string) {
	b[idOfURI(uri)] = &document{uri, pathOf(uri), version, text(lineEnds.Replace(content))}
}

// spec is nil unless uri is open, and may be a spec.
func (b buffers) spec(uri protocol.DocumentUri) *document {
	if d := b[idOfURI(uri)]; d != nil && d.mayBeSpec() {
		return d
	}
	return nil
}

// read prefers what the editor has to what is on disk.
func (b buffers) read(path string) ([]byte, error) {
	if d := b[idOf(path)]; d != nil {
		return []byte(d.text), nil
	}
	// A pipe or a device might never end, or be the editor's own messages.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a plain file, so an editor cannot check it: run \"talosgen validate\"", path)
	}
	return spec.ReadFile(path)
}

// document gives any file. One that cannot be read is empty.
func (b buffers) document(path string) *document {
	if d := b[idOf(path)]; d != nil {
		return d
	}
	data, _ := b.read(path)
	return &document{uri: uriOf(path), path: path, text: text(spec.PlainText(data))}
}

func pathOf(uri protocol.DocumentUri) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return ""
	}
	path := u.Path
	if u.Host != "" && u.Host != "localhost" { // a share on Windows
		path = "//" + u.Host + path
	} else if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.Clean(filepath.FromSlash(path))
}

func uriOf(path string) protocol.DocumentUri {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// uri is the editor's own for an open file, which it may spell otherwise.
func (b buffers) uri(path string) protocol.DocumentUri {
	if d := b[idOf(path)]; d != nil {
		return d.uri
	}
	return uriOf(path)
}

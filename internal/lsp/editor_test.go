package lsp

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

// editor is a client of a running server, with a folder of its own.
type editor struct {
	t         testing.TB
	dir       string
	conn      *jsonrpc2.Conn
	version   protocol.Integer
	published chan publication
	shown     map[protocol.DocumentUri][]shown
}

type publication struct {
	URI         protocol.DocumentUri
	Version     protocol.Integer
	Diagnostics []shown
}

type shown struct {
	Range         protocol.Range
	Severity      protocol.DiagnosticSeverity
	Code, Message string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var minimal = string(must(os.ReadFile("../../golden/minimal/cluster.hcl")))

const withSnippets = `{"textDocument": {"completion": {"completionItem": {"snippetSupport": true}}}}`

func newEditor(t testing.TB, capabilities string) *editor {
	t.Helper()
	e := &editor{t: t, dir: filepath.Join(t.TempDir(), "my lab #1 é"), published: make(chan publication, 1<<16), shown: map[protocol.DocumentUri][]shown{}}
	ours, theirs := net.Pipe()
	go Serve(t.Context(), theirs, theirs, io.Discard, "test") //nolint:errcheck // TestEnds is about that.
	listen := func(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) (any, error) {
		return nil, note(req, func(p publication) { e.published <- p })
	}
	e.conn = jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(ours, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.HandlerWithError(listen))
	call[json.RawMessage](e, "initialize", json.RawMessage(`{"capabilities": `+capabilities+`}`))
	e.notify("initialized", struct{}{})
	return e
}

func call[R any](e *editor, method string, params any) (result R) {
	e.t.Helper()
	if err := e.conn.Call(e.t.Context(), method, params, &result); err != nil {
		e.t.Fatalf("%s: %v", method, err)
	}
	return result
}

func (e *editor) notify(method string, params any) {
	e.t.Helper()
	if err := e.conn.Notify(e.t.Context(), method, params); err != nil {
		e.t.Fatal(err)
	}
}

func (e *editor) id(name string) protocol.TextDocumentIdentifier {
	return protocol.TextDocumentIdentifier{URI: uriOf(filepath.Join(e.dir, name))}
}

// save writes a file behind the server's back.
func (e *editor) save(name, content string) {
	e.t.Helper()
	path := filepath.Join(e.dir, name)
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
		e.t.Fatal("cannot write", path)
	}
}

func (e *editor) open(name, content string) {
	e.version++
	e.notify("textDocument/didOpen", protocol.DidOpenTextDocumentParams{TextDocument: protocol.TextDocumentItem{URI: e.id(name).URI, Version: e.version, Text: content}})
}

func (e *editor) change(name, content string) {
	e.version++
	e.notify("textDocument/didChange", protocol.DidChangeTextDocumentParams{
		TextDocument:   protocol.VersionedTextDocumentIdentifier{TextDocumentIdentifier: e.id(name), Version: e.version},
		ContentChanges: []any{protocol.TextDocumentContentChangeEventWhole{Text: content}},
	})
}

// openAt opens a text with the cursor at its ‸.
func (e *editor) openAt(name, content string) protocol.TextDocumentPositionParams {
	before, after, _ := strings.Cut(content, "‸")
	e.open(name, before+after)
	return protocol.TextDocumentPositionParams{TextDocument: e.id(name), Position: text(before).position(len(before))}
}

// settle waits until all that has been sent is checked. It opens a file whose diagnostics are published last.
func (e *editor) settle() {
	e.t.Helper()
	const last = "~last.hcl"
	e.open(last, "")
	e.await(last)
}

// await takes diagnostics until those of the latest edit have come.
func (e *editor) await(name string) {
	e.t.Helper()
	for {
		select {
		case p := <-e.published:
			if e.shown[p.URI] = p.Diagnostics; p.URI == e.id(name).URI && p.Version == e.version {
				return
			}
		case <-time.After(time.Minute):
			e.t.Fatal("no diagnostics for", name)
		}
	}
}

func (e *editor) problems(name string) []shown {
	e.t.Helper()
	e.settle()
	return e.shown[e.id(name).URI]
}

func within(content string, r protocol.Range) string {
	t := text(lineEnds.Replace(content))
	return string(t[t.offset(r.Start):t.offset(r.End)])
}

package lsp

import (
	"fmt"
	"io"
	"strings"
	"testing"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

func framed(bodies ...string) (stream string) {
	for _, body := range bodies {
		stream += fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	return stream
}

const shutdown = `{"jsonrpc": "2.0", "id": 9, "method": "shutdown"}`

func TestABadMessageIsAnsweredAndTheNextIsServed(t *testing.T) {
	for message, want := range map[string]string{
		`{"broken` + strings.Repeat(" ", 10000): "-32700",
		"":                                      "-32700",
		"null":                                  "-32700",
		"[]":                                    "-32700",
		"[null]":                                "-32700",
		`{"id": {}, "method": "shutdown"}`:      "-32700",
		`{"id": 1, "method": "textDocument/rename"}`:                                                                "-32601",
		`{"id": 1, "method": "textDocument/hover"}`:                                                                 "-32602",
		`{"id": 1, "method": "textDocument/hover", "params": {"position": {"line": -1}}}`:                           "-32602",
		`{"id": 1, "method": "textDocument/definition", "params": {"textDocument": {"uri": "%"}}}`:                  `"id":1,"result":null`,
		`{"id": 1, "method": "initialize", "params": {"capabilities": {"workspace": 7}}}`:                           "hoverProvider",
		`{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "file:", "text": "cluster \"a\""}}}`: "",
		`{"method": "$/cancelRequest", "params": {"id": 1}}`:                                                        "",
	} {
		var out strings.Builder
		err := Serve(t.Context(), strings.NewReader(framed(message, shutdown)), &out, io.Discard, "test")
		if err != nil || !strings.Contains(out.String(), want) || !strings.Contains(out.String(), `"id":9,"result":null`) {
			t.Errorf("%.60q gives %v, %s", message, err, &out)
		}
	}
}

func TestOnlyAnEditorThatCanIsAskedToWatchFiles(t *testing.T) {
	for _, can := range []bool{true, false} {
		initialize := fmt.Sprintf(`{"id": 1, "method": "initialize", "params": {"capabilities": {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": %t}}}}}`, can)
		var out strings.Builder
		err := Serve(t.Context(), strings.NewReader(framed(initialize, `{"method": "initialized"}`, shutdown)), &out, io.Discard, "test")
		if err != nil || strings.Contains(out.String(), "client/registerCapability") != can || !strings.Contains(out.String(), `"id":9`) {
			t.Errorf("%t gives %v, %s", can, err, &out)
		}
	}
}

func TestEnds(t *testing.T) {
	in, editor := io.Pipe()                                                                                               // which stays open
	go io.WriteString(editor, framed(shutdown, `{"id": 10, "method": "initialize", "params": {}}`, `{"method": "exit"}`)) //nolint:errcheck // The output tells.
	var out strings.Builder
	if err := Serve(t.Context(), in, &out, io.Discard, "test"); err != nil || !strings.Contains(out.String(), "-32600") {
		t.Errorf("exit gives %v, %s", err, &out)
	}
	if err := Serve(t.Context(), strings.NewReader("hello\n"), io.Discard, io.Discard, "test"); err == nil || !strings.Contains(err.Error(), "let an editor start") {
		t.Errorf("typing gives %v", err)
	}
}

// answerAll calls the handlers without the recovery that handle puts around them.
func answerAll(t *testing.T, path, content string, at protocol.Position) {
	s := &server{open: buffers{}}
	where := protocol.TextDocumentPositionParams{TextDocument: protocol.TextDocumentIdentifier{URI: uriOf(path)}, Position: at}
	s.open.put(where.TextDocument.URI, 1, content)
	for _, item := range s.complete(protocol.CompletionParams{TextDocumentPositionParams: where}) {
		if r := item.TextEdit.(protocol.TextEdit).Range; r.Start.Line != r.End.Line || r.Start.Character > r.End.Character {
			t.Fatalf("%q at %v: a completion replaces %v", content, at, r)
		}
	}
	s.hover(protocol.HoverParams{TextDocumentPositionParams: where})
	s.definition(protocol.DefinitionParams{TextDocumentPositionParams: where})
	s.format(protocol.DocumentFormattingParams{TextDocument: where.TextDocument})
	validate(path, s.open)
}

const sampler = "locals {\n  a = [for x in local.b : \"${x}%{ if true }😀%{ endif }\"] # c\n  b = <<-EOT\n  ${f({ k = 1 })}\n  EOT\n}\naddon \"flux\" { /* d */ secret = \"s\" }\n"

func TestEveryStageOfTyping(t *testing.T) {
	path := t.TempDir() + "/cluster.hcl"
	for i := range len(sampler) {
		answerAll(t, path, sampler[:i], text(sampler).position(i))
		answerAll(t, path, sampler[i:], protocol.Position{})
		answerAll(t, path, sampler[:i]+sampler[i+1:], text(sampler).position(i))
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(minimal, uint32(26), uint32(5))
	f.Add(sampler, uint32(1<<31), uint32(1<<31))
	f.Add(bom+"a=.b\r}}]\"\n\"\n"+strings.Repeat("a{", 500), uint32(0), uint32(0))
	path := f.TempDir() + "/cluster.hcl"
	f.Fuzz(func(t *testing.T, content string, line, character uint32) {
		answerAll(t, path, strings.ToValidUTF8(content, "?"), protocol.Position{Line: line, Character: character})
	})
}

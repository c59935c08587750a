// Package lsp is the language server for specs. It knows the language only through internal/spec,
// and finds problems only through internal/project, so an editor shows what the commands say.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/diag"
)

// server answers one message at a time. Checks run beside it, so that a slow one holds up no answer.
type server struct {
	version string
	open    buffers
	checker *checker

	client   protocol.ClientCapabilities
	shutDown bool
}

// Serve answers an editor until that says exit or goes away.
func Serve(ctx context.Context, in io.Reader, out, logs io.Writer, version string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{version: version, open: buffers{}, checker: newChecker()}
	wire := &stream{in: bufio.NewReader(in), out: out}
	defer wire.Close() // a check that is still running must write nothing more
	conn := jsonrpc2.NewConn(ctx, wire, jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed(), jsonrpc2.SetLogger(log.New(logs, "", 0)))
	go s.checker.run(ctx, func(p protocol.PublishDiagnosticsParams) {
		_ = conn.Notify(ctx, protocol.ServerTextDocumentPublishDiagnostics, p) // it fails once the editor is gone
	})
	<-conn.DisconnectNotify()
	if wire.lost.Load() {
		return errors.New(`stdin is not the Language Server Protocol: let an editor start "talosgen lsp"`)
	}
	return nil
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: bug(cause)}
		}
	}()
	if req.Method == protocol.MethodExit {
		return nil, conn.Close()
	} else if s.shutDown {
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has been shut down"}
	}
	switch req.Method {
	case protocol.MethodInitialize:
		return answer(req, s.initialize)
	case protocol.MethodInitialized:
		return nil, s.watchFiles(ctx, conn)
	case protocol.MethodShutdown:
		s.shutDown = true
	case protocol.MethodTextDocumentDidOpen:
		return nil, note(req, s.didOpen)
	case protocol.MethodTextDocumentDidChange:
		return nil, note(req, s.didChange)
	case protocol.MethodTextDocumentDidClose:
		return nil, note(req, s.didClose)
	case protocol.MethodTextDocumentDidSave, protocol.MethodWorkspaceDidChangeWatchedFiles:
		s.checker.checkAfresh(s.open)
	case protocol.MethodTextDocumentCompletion:
		return answer(req, s.complete)
	case protocol.MethodTextDocumentHover:
		return answer(req, s.hover)
	case protocol.MethodTextDocumentDefinition:
		return answer(req, s.definition)
	case protocol.MethodTextDocumentFormatting:
		return answer(req, s.format)
	default:
		if !req.Notif {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "talosgen does not offer " + req.Method}
		}
	}
	return nil, nil
}

func bug(cause any) string {
	return diag.Scrub(fmt.Sprintf("This is a bug in talosgen, which you may want to report: %v.", cause))
}

// note passes a message's parameters to its handler.
func note[P any](req *jsonrpc2.Request, handle func(P)) error {
	var params P
	if req.Params == nil || json.Unmarshal(*req.Params, &params) != nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: "these are not the parameters of " + req.Method}
	}
	handle(params)
	return nil
}

// answer is note for a handler with a result.
func answer[P, R any](req *jsonrpc2.Request, handle func(P) R) (result R, err error) {
	err = note(req, func(params P) { result = handle(params) })
	return result, err
}

// initializeParams leaves the capabilities undecoded, since a newer editor may give some in another form.
type initializeParams struct{ Capabilities json.RawMessage }

func (s *server) initialize(p initializeParams) protocol.InitializeResult {
	_ = json.Unmarshal(p.Capabilities, &s.client) // what cannot be read counts as absent
	return protocol.InitializeResult{
		ServerInfo: &protocol.InitializeResultServerInfo{Name: "talosgen", Version: &s.version},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync:           protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: true},
			CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{".", `"`}},
			HoverProvider:              true,
			DefinitionProvider:         true,
			DocumentFormattingProvider: true,
		},
	}
}

func isSet(flag *bool) bool { return flag != nil && *flag }

func (s *server) takesSnippets() bool {
	c := s.client.TextDocument
	return c != nil && c.Completion != nil && c.Completion.CompletionItem != nil && isSet(c.Completion.CompletionItem.SnippetSupport)
}

// watchFiles asks to hear of the files that other programs change, as git does.
func (s *server) watchFiles(ctx context.Context, conn *jsonrpc2.Conn) error {
	if w := s.client.Workspace; w == nil || w.DidChangeWatchedFiles == nil || !isSet(w.DidChangeWatchedFiles.DynamicRegistration) {
		return nil
	}
	// The answer changes nothing, and could not be read while this message is being handled.
	_, err := conn.DispatchCall(ctx, protocol.ServerClientRegisterCapability, protocol.RegistrationParams{Registrations: []protocol.Registration{{
		ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles,
		RegisterOptions: protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: []protocol.FileSystemWatcher{{GlobPattern: "**/*.{hcl,yaml,yml,json}"}}},
	}}})
	return err
}

func (s *server) didOpen(p protocol.DidOpenTextDocumentParams) {
	s.open.put(p.TextDocument.URI, p.TextDocument.Version, p.TextDocument.Text)
	s.checker.check(s.open)
}

func (s *server) didChange(p protocol.DidChangeTextDocumentParams) {
	for _, change := range p.ContentChanges {
		if whole, ok := change.(protocol.TextDocumentContentChangeEventWhole); ok { // the only kind that initialize asks for
			s.open.put(p.TextDocument.URI, p.TextDocument.Version, whole.Text)
		}
	}
	s.checker.check(s.open)
}

func (s *server) didClose(p protocol.DidCloseTextDocumentParams) {
	delete(s.open, idOfURI(p.TextDocument.URI))
	s.checker.checkAfresh(s.open)
}

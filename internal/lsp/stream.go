package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/textproto"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
)

// stream reads and writes messages. The library's own would hang up at a message that is not JSON-RPC.
type stream struct {
	in *bufio.Reader
	// lost is set when the start of the next message cannot be found.
	lost atomic.Bool

	writing sync.Mutex
	out     io.Writer
	closed  bool
}

// unreadable is the answer to a message whose ID is not known.
type unreadable struct {
	Version string         `json:"jsonrpc"`
	ID      *jsonrpc2.ID   `json:"id"`
	Error   jsonrpc2.Error `json:"error"`
}

func (s *stream) ReadObject(v any) error {
	for {
		header, err := textproto.NewReader(s.in).ReadMIMEHeader()
		if errors.Is(err, io.EOF) && len(header) == 0 {
			return io.EOF
		}
		length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 31)
		if err != nil {
			s.lost.Store(true)
			return io.EOF
		}
		body, err := io.ReadAll(io.LimitReader(s.in, int64(length)))
		if err != nil || json.Unmarshal(body, v) == nil {
			return err
		}
		if err := s.WriteObject(unreadable{"2.0", nil, jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: "this is not a JSON-RPC message"}}); err != nil {
			return err
		}
	}
}

func (s *stream) WriteObject(v any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return jsonrpc2.ErrClosed
	}
	return jsonrpc2.VSCodeObjectCodec{}.WriteObject(s.out, v)
}

// Close lets a message that is being written end, and leaves stdin and stdout to the process.
func (s *stream) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.closed = true
	return nil
}

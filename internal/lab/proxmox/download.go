package proxmox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
)

var downloadNames = map[string]*regexp.Regexp{
	"iso":    regexp.MustCompile(`^[^/]+\.(iso|img)$`),
	"vztmpl": regexp.MustCompile(`^[^/]+\.tar\.(gz|xz|zst|bz2)$`),
	"import": regexp.MustCompile(`^[-\w.+=]+\.(qcow2|raw|vmdk|ova)$`),
}

// mayFetch accepts the privilege made for downloads, or the pair that older releases asked for.
func (s *Server) mayFetch(r *request) error {
	if s.may("/", "Sys.Audit") && s.may("/", "Sys.Modify") {
		return nil
	}
	return s.require("/nodes/"+r.host.name, "Sys.AccessNetwork")
}

// fetch unlocks the server meanwhile, so that a stalled factory holds up no other call.
func (s *Server) fetch(ctx context.Context, r *request) ([]byte, error) {
	caller := s.caller
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.caller = caller
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.FormValue("url"), nil)
	if err != nil {
		return nil, err
	}
	resp, err := s.opts.Downloads.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("invalid server response: '%s'", resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func (s *Server) queryURL(r *request) (any, error) {
	if err := s.mayFetch(r); err != nil {
		return nil, err
	}
	ctx := r.Context()
	if r.host.name != r.servedBy() && s.opts.ProxyTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.opts.ProxyTimeout)
		defer cancel()
	}
	body, err := s.fetch(ctx, r)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, &apiError{status: statusTimedOut, message: "Connection timed out"}
	}
	return object{"filename": path.Base(r.FormValue("url")), "size": len(body), "mimetype": "application/octet-stream"}, err
}

func (s *Server) download(r *request) (any, error) {
	name, content, file := r.PathValue("storage"), r.FormValue("content"), r.FormValue("filename")
	d, err := s.datastore(name, "Datastore.AllocateTemplate")
	if err == nil {
		err = s.mayFetch(r)
	}
	switch {
	case err != nil:
		return nil, err
	case downloadNames[content] == nil, content == "import" && !s.atLeast("8.4"):
		return nil, badParameter("content", "value '%s' does not have a value in the enumeration", content)
	case !d.holdsFiles():
		return nil, fmt.Errorf("can't upload to storage type '%s', not a file based storage", d.kind)
	case !slices.Contains(d.content, content):
		return nil, fmt.Errorf("storage '%s' is not configured for content-type '%s'", name, content)
	case !downloadNames[content].MatchString(file):
		return nil, badParameter("filename", "invalid filename or wrong extension")
	case content != "iso" && r.FormValue("compression") != "":
		return nil, fmt.Errorf("decompression not supported for %s", content)
	}
	id := name + ":" + content + "/" + file
	body, err := s.fetch(r.Context(), r)
	switch {
	case r.host.volume(id) != nil:
		err = fmt.Errorf("refusing to override existing file '%s'", file)
	case err != nil:
		err = fmt.Errorf("download failed: %w", err)
	default:
		r.host.shelf(id)[id] = &volume{content: content, format: strings.TrimPrefix(path.Ext(file), "."), size: int64(len(body)), image: body}
	}
	return s.task(r, "download", file, err), nil
}

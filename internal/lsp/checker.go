package lsp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
)

// checker validates the specs after each change. Of the changes that come during a check, it takes only the last.
type checker struct {
	latest      chan buffers
	diskChanged atomic.Bool

	// Only run uses these.
	extending map[string][]string // project.Extending's answers, each of which takes a walk through the repository
	verdicts  map[string]*verdict // by the spec's path
	shown     map[protocol.DocumentUri]bool
}

func newChecker() *checker {
	return &checker{latest: make(chan buffers, 1), extending: map[string][]string{}}
}

// check never waits, as long as it has one caller at a time.
func (c *checker) check(open buffers) {
	select {
	case <-c.latest:
	default:
	}
	c.latest <- maps.Clone(open)
}

// checkAfresh is check after files may have changed on disk.
func (c *checker) checkAfresh(open buffers) {
	c.diskChanged.Store(true)
	c.check(open)
}

func (c *checker) run(ctx context.Context, publish func(protocol.PublishDiagnosticsParams)) {
	for {
		select {
		case <-ctx.Done():
			return
		case open := <-c.latest:
			if c.diskChanged.Swap(false) {
				clear(c.extending)
				clear(c.verdicts)
			}
			c.publish(open, c.survey(open), publish)
		}
	}
}

// publish also clears the files whose problems are gone.
func (c *checker) publish(open buffers, found board, publish func(protocol.PublishDiagnosticsParams)) {
	for uri := range c.shown {
		found.touch(uri)
	}
	c.shown = map[protocol.DocumentUri]bool{}
	for _, uri := range slices.Sorted(maps.Keys(found)) {
		params := protocol.PublishDiagnosticsParams{URI: uri, Diagnostics: found[uri]}
		if d := open[idOfURI(uri)]; d != nil {
			params.Version = new(protocol.UInteger(d.version))
		}
		if publish(params); len(found[uri]) > 0 {
			c.shown[uri] = true
		}
	}
}

// survey gives the problems of every spec that an open document stands for.
func (c *checker) survey(open buffers) (found board) {
	found = board{}
	defer func() {
		if cause := recover(); cause != nil {
			for _, d := range open {
				found.add(d.uri, protocol.Diagnostic{Source: new(source), Message: bug(cause)})
			}
		}
	}()
	verdicts := map[string]*verdict{}
	for d, specs := range c.specsOf(open) {
		found.touch(d.uri)
		for _, path := range specs {
			if verdicts[path] == nil {
				if verdicts[path] = c.verdicts[path]; !verdicts[path].holds(open) {
					verdicts[path] = validate(path, open)
				}
			}
			found.show(verdicts[path].problems, d, open)
		}
	}
	c.verdicts = verdicts
	return found
}

// verdict is what validate says of a spec, and the files that it has read for that.
type verdict struct {
	problems []problem
	readings map[string]reading
}

type reading struct {
	data []byte
	err  error
}

// holds spares the other open specs a check at each key.
func (v *verdict) holds(open buffers) bool {
	if v == nil {
		return false
	}
	for path, was := range v.readings {
		if data, err := open.read(path); !bytes.Equal(data, was.data) || fmt.Sprint(err) != fmt.Sprint(was.err) {
			return false
		}
	}
	return true
}

func validate(specPath string, open buffers) *verdict {
	v := &verdict{readings: map[string]reading{}}
	read := func(name string) ([]byte, error) {
		path := filepath.Join(filepath.Dir(specPath), filepath.FromSlash(name))
		data, err := open.read(path)
		v.readings[path] = reading{data, err}
		return data, err
	}
	var diags diag.List
	if _, _, err := project.Render(project.Locate(specPath, ""), read, &diags); err != nil && !errors.Is(err, project.ErrInvalid) {
		diags.Errorf(diag.Start(filepath.ToSlash(specPath)), "Cannot validate", "%s", diag.Sentence(err))
	}
	v.problems = problemsOf(&diags, specPath, open)
	return v
}

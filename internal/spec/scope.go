package spec

import (
	"path"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty/function"
)

// scope is what the expressions of a spec can refer to. Its locals are one for all its files, and a path starts at the file that has it.
type scope struct {
	root *hcl.EvalContext
	// files are by their names in diagnostics.
	files map[string]fileScope
}

type fileScope struct {
	// folder leads to the file's from the spec's.
	folder    string
	functions map[string]function.Function
}

func (l *loader) newScope() *scope {
	s := &scope{root: new(hcl.EvalContext), files: map[string]fileScope{}}
	for _, layer := range l.layers {
		folder := path.Dir(layer.path)
		s.files[layer.filename] = fileScope{folder, (&fileReader{l, folder}).functions()}
	}
	return s
}

// at gives the context of an expression.
func (s *scope) at(place hcl.Range) *hcl.EvalContext {
	ctx := s.root.NewChild()
	ctx.Functions = s.files[place.Filename].functions
	return ctx
}

// withPath is a value that may name a file.
type withPath interface {
	// startAt makes a path from a folder one from the spec's.
	startAt(folder string)
}

func (p *FilePath) startAt(folder string) { *p = FilePath(path.Join(folder, string(*p))) }

func (p *Patch) startAt(folder string) {
	if p.Path != "" {
		p.Path = path.Join(folder, p.Path)
	}
}

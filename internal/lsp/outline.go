package lsp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/talosgen/talosgen/internal/spec"
)

// statement is a setting, a block, or a name that is not yet either.
type statement struct {
	name      string
	labels    []string
	isSetting bool
	parent    *statement // nil at the top of the file
}

func (s *statement) isIn(topLevelBlock string) bool {
	return s.parent != nil && s.parent.parent == nil && s.parent.name == topLevelBlock
}

type role uint8

const (
	statementName role = iota
	blockLabel
	bareWord  // in a value: a function, a boolean, a key, or "local"
	localName // what follows "local."
	quotedText
)

// word is a name, or the text between quotes.
type word struct {
	role     role
	text     string
	from, to int
	of       *statement
	// isNested is set within parentheses, braces or ${}, where a word is not the setting's own value or item.
	isNested bool
}

// outline is the words of a file. It is made from tokens alone, since a file that is being typed seldom parses.
type outline []word

// at finds the word that offset is in, or at the end of.
func (o outline) at(offset int) (word, bool) {
	if i := slices.IndexFunc(o, func(w word) bool { return w.from <= offset && offset <= w.to }); i >= 0 {
		return o[i], true
	}
	return word{}, false
}

// outliner follows the brackets.
type outliner struct {
	words    outline
	block    *statement            // whose body this is
	current  *statement            // nil between statements
	brackets []hclsyntax.TokenType // open in the current value
}

func outlineOf(t text) outline {
	var o outliner
	tokens := lex(t)
	for i, token := range tokens {
		// A list or a call has no settings, so it was left open.
		if startsSetting(tokens, i) && len(o.brackets) > 0 && !slices.Contains(o.brackets, hclsyntax.TokenOBrace) {
			o.current, o.brackets = nil, nil
		}
		if o.current != nil && o.current.isSetting {
			o.inValue(token, tokens[:i])
		} else {
			o.inBody(token)
		}
	}
	return o.words
}

func startsSetting(tokens hclsyntax.Tokens, i int) bool {
	return i > 0 && i+1 < len(tokens) && endsLine(tokens[i-1]) && tokens[i].Type == hclsyntax.TokenIdent && tokens[i+1].Type == hclsyntax.TokenEqual
}

func endsLine(t hclsyntax.Token) bool {
	return t.Type == hclsyntax.TokenNewline || t.Type == hclsyntax.TokenComment && t.Bytes[len(t.Bytes)-1] == '\n'
}

func (o *outliner) inBody(t hclsyntax.Token) {
	switch {
	case endsLine(t) || t.Type == hclsyntax.TokenQuotedNewline:
		o.current = nil
	case t.Type == hclsyntax.TokenCBrace:
		if o.current = nil; o.block != nil {
			o.block = o.block.parent
		}
	case t.Type == hclsyntax.TokenOBrace && o.current == nil:
		o.block = &statement{parent: o.block}
	case t.Type == hclsyntax.TokenOBrace:
		o.block, o.current = o.current, nil
	case o.current == nil:
		if t.Type == hclsyntax.TokenIdent {
			o.current = &statement{name: string(t.Bytes), parent: o.block}
			o.add(statementName, t)
		}
	case t.Type == hclsyntax.TokenEqual:
		o.current.isSetting = true
	case t.Type == hclsyntax.TokenIdent || t.Type == hclsyntax.TokenQuotedLit:
		o.current.labels = append(o.current.labels, string(t.Bytes))
		o.add(blockLabel, t)
	}
}

var openers = map[hclsyntax.TokenType][]hclsyntax.TokenType{
	hclsyntax.TokenCBrace:         {hclsyntax.TokenOBrace},
	hclsyntax.TokenCBrack:         {hclsyntax.TokenOBrack},
	hclsyntax.TokenCParen:         {hclsyntax.TokenOParen},
	hclsyntax.TokenTemplateSeqEnd: {hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl},
}

func (o *outliner) inValue(t hclsyntax.Token, before hclsyntax.Tokens) {
	switch t.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		o.brackets = append(o.brackets, t.Type)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
		for i, open := range slices.Backward(o.brackets) {
			if slices.Contains(openers[t.Type], open) {
				o.brackets = o.brackets[:i]
				return
			}
		}
		if t.Type == hclsyntax.TokenCBrace { // the block's own
			o.brackets = nil
			o.inBody(t)
		}
	case hclsyntax.TokenQuotedLit:
		o.add(quotedText, t)
	case hclsyntax.TokenIdent:
		if n := len(before); before[n-1].Type != hclsyntax.TokenDot {
			o.add(bareWord, t)
		} else if string(before[n-2].Bytes) == "local" {
			o.add(localName, t)
		}
	default:
		if (endsLine(t) || t.Type == hclsyntax.TokenQuotedNewline) && len(o.brackets) == 0 {
			o.current = nil
		}
	}
	// Only a mistake nests so deep, and each token searches the brackets.
	const deepest = 200
	o.brackets = o.brackets[:min(len(o.brackets), deepest)]
}

func (o *outliner) add(r role, t hclsyntax.Token) {
	isNested := slices.ContainsFunc(o.brackets, func(open hclsyntax.TokenType) bool { return open != hclsyntax.TokenOBrack })
	o.words = append(o.words, word{r, string(t.Bytes), t.Range.Start.Byte, t.Range.End.Byte, o.current, isNested})
}

// lex ends an unclosed quote with its line, where HCL would take the rest of the file for text.
func lex(t text) (all hclsyntax.Tokens) {
	if len(t) > spec.MaxHCL {
		return nil
	}
	// The space after <<EOT that Parse drops moves to the front, so that the offsets of other lines hold.
	source := heredocOpener.ReplaceAll([]byte(t), []byte("$2$1\n"))
	const mostUnclosed = 10 // since each takes another reading
	for start, unclosed := 0, 0; ; unclosed++ {
		tokens, _ := hclsyntax.LexConfig(source[start:], "", hcl.Pos{Line: 1, Column: 1, Byte: start})
		i := slices.IndexFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenQuotedNewline })
		if i < 0 || unclosed == mostUnclosed {
			return append(all, tokens...)
		}
		all, start = append(all, tokens[:i+1]...), tokens[i].Range.End.Byte
	}
}

var heredocOpener = regexp.MustCompile(`(<<-?\w+)([ \t]+)\n`)

// termsIn lists what may stand in a block, or at the top for nil.
func termsIn(block *statement) []spec.Term {
	if block == nil {
		return spec.Terms()
	}
	term, _ := termOf(block)
	return term.Terms()
}

// termOf finds a statement's declaration. A block that has none where it stands may follow one that was left open.
func termOf(s *statement) (spec.Term, bool) {
	const deepest = 20
	var path []*statement
	for ; s != nil && len(path) < deepest; s = s.parent {
		path = append(path, s)
	}
	var found spec.Term
	top := spec.Terms()
	terms := top
	for _, s := range slices.Backward(path) {
		declares := func(t spec.Term) bool {
			return t.Name == s.name && (t.Only == "" || strings.EqualFold(t.Only, strings.Join(s.labels, " ")))
		}
		if !s.isSetting && !slices.ContainsFunc(terms, declares) {
			terms = top
		}
		found = spec.Term{}
		if i := slices.IndexFunc(terms, declares); i >= 0 {
			found = terms[i]
		}
		terms = found.Terms()
	}
	return found, found.Name != ""
}

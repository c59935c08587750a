package render

import (
	"bytes"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"
)

func TestTextStaysText(t *testing.T) {
	pieces := rapid.OneOf(rapid.SampledFrom([]string{"$", "%", "{", "}", "${", "%{", `"`, `\`, "\n", "\r", "for", "#", "~"}), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		s := "x" + strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		out := object{nested("a", text(s, s), number("other", 1))}.format()

		file, diags := hclsyntax.ParseConfig(out, "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatalf("%s\n%v", out, diags)
		}
		got, diags := file.Body.(*hclsyntax.Body).Attributes["a"].Expr.Value(nil)
		if want := cty.ObjectVal(map[string]cty.Value{s: cty.StringVal(s), "other": cty.NumberIntVal(1)}); !got.RawEquals(want) {
			t.Fatalf("%s\nreads as %#v: %v", out, got, diags)
		}
	})
}

func TestLayoutIsThatOfFmt(t *testing.T) {
	out := object{
		text("a", "x"), only(false, text("absent_and_long", "")), flag("long_name", true), texts("none", nil),
		texts("list", []string{"x"}), number("b", 1), blank, number("after_blank", 1),
		list("objects", []attr{nested("", text("a.b", "x"), number("c", 1))}), nested("empty"),
	}.format()
	if formatted := hclwrite.Format(out); !bytes.Equal(formatted, out) {
		t.Errorf("got\n%s\nwant\n%s", out, formatted)
	}
}

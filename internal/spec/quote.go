package spec

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Quote writes text as an HCL string. Most text needs no escape, and so none of hclwrite's time.
func Quote(text string) string {
	special := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\$%`, r) }
	if !strings.ContainsFunc(text, special) {
		return `"` + text + `"`
	}
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

package helm

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

const hidden = "(value)"

// withoutValues hides each chart value in a message. Schemas, templates and the API server all quote them.
func withoutValues(text string, values []byte) string {
	var root yaml.Node
	if yaml.Unmarshal(values, &root) != nil {
		return "its reason is withheld, since the values in it cannot be told apart"
	}
	forms := formsOf(&root)
	if len(forms) == 0 {
		return text
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var masked strings.Builder
	for i := 0; i < len(text); {
		if j := slices.IndexFunc(forms, func(form string) bool { return standsAt(text, i, form) }); j >= 0 {
			masked.WriteString(hidden)
			i += len(forms[j])
		} else {
			masked.WriteByte(text[i])
			i++
		}
	}
	return masked.String()
}

var (
	endsInWord   = regexp.MustCompile(`[[:alnum:]]$|[[:alnum:]][:.]$`)
	startsInWord = regexp.MustCompile(`^[[:alnum:]]`)
)

// standsAt takes a short value only as a whole word, or no message could be read.
func standsAt(text string, i int, form string) bool {
	const short = 5
	if !strings.HasPrefix(text[i:], form) {
		return false
	}
	return len(form) > short || !endsInWord.MatchString(text[max(0, i-2):i]) && !startsInWord.MatchString(text[i+len(form):])
}

// formsOf gives the ways in which a message may spell the values, but not their keys. True, false and null tell nothing.
func formsOf(node *yaml.Node) (forms []string) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			forms = append(forms, formsOf(child)...)
		}
	}
	switch value := node.Value; node.Tag {
	case "!!int", "!!float":
		number, _ := strconv.ParseFloat(value, 64)
		whole := strconv.FormatFloat(number, 'f', -1, 64)
		forms = append(forms, value, whole, strconv.FormatFloat(number, 'g', -1, 64), humanize.Commaf(number))
	case "!!str":
		quoted := strconv.Quote(value)
		quoted = quoted[1 : len(quoted)-1]
		inSingleQuotes := strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(quoted)
		forms = append(forms, value, quoted, inSingleQuotes, base64.StdEncoding.EncodeToString([]byte(value)))
		for line := range strings.Lines(value) {
			forms = append(forms, strings.TrimSpace(line))
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return strings.TrimSpace(form) == "" })
}

package diag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// Closest returns the name that given most likely misspells, or "" when none is near.
func Closest(given string, names []string) string {
	given = strings.ToLower(given)
	tolerance := min(len(given)/2, max(2, min(3, len(given)/3))) // swapped letters count as 2
	best, bestDistance := "", tolerance+1
	for _, name := range names {
		if d := levenshtein.Distance(given, strings.ToLower(name), nil); d < bestDistance {
			best, bestDistance = name, d
		}
	}
	if best != "" || len(given) < 3 {
		return best
	}
	// People also shorten and lengthen names: "mem", "disk_size", "cpu_cores".
	for _, name := range names {
		lower := strings.ToLower(name)
		related := strings.HasPrefix(lower, given) || strings.HasPrefix(given, lower+"_") || strings.HasSuffix(given, "_"+lower)
		if related && len(name) > len(best) {
			best = name
		}
	}
	return best
}

// Suggest returns a sentence that offers the closest of names, or otherwise when none is near.
func Suggest(given string, names []string, otherwise string) string {
	if name := Closest(given, names); name != "" {
		return fmt.Sprintf("Did you mean %q?", name)
	}
	return otherwise
}

// Join lists words as a sentence does, with a conjunction before the last. A long list is cut.
func Join(words []string, conjunction string) string {
	if words = FirstFew(words); len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// FirstFew cuts a long list, and ends it with how many more there are.
func FirstFew(items []string) []string {
	const most = 8
	if len(items) > most {
		return append(items[:most-1:most-1], fmt.Sprintf("%d more", len(items)-most+1))
	}
	return items
}

// Count gives a number with its noun: "1 node", "2 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Sentence turns an error's text into a sentence.
func Sentence(err error) string {
	text := strings.TrimSpace(err.Error())
	first, size := utf8.DecodeRuneInString(text)
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

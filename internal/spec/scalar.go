package spec

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// valueParser is a type that HCL can give as more than text.
type valueParser interface{ parseValue(val cty.Value) error }

// parseScalar reads val into a *bool, *int, *string, valueParser or encoding.TextUnmarshaler.
// Everything but a valueParser goes through text, so "4" and 4 are alike and stray spaces vanish.
func parseScalar[T any](into *T, val cty.Value, f *field) error {
	if _, mayRefer := any(into).(withSecrets); !mayRefer && refersToSecret(val) {
		return errSecretOutOfPlace
	}
	if p, ok := any(into).(valueParser); ok {
		return p.parseValue(val)
	}
	text, err := TextOf(val)
	if err != nil {
		return err
	}
	switch p := any(into).(type) {
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	case *bool:
		*p, err = parseBool(text)
	case *int:
		if *p, err = parseInt(text); err == nil && f.Bounded && (*p < f.Min || *p > f.Max) {
			err = fmt.Errorf("%d is out of range: choose a number from %d to %d", *p, f.Min, f.Max)
		}
	case *string:
		*p, err = parseChoice(text, f.OneOf)
	}
	return err
}

// TextOf spells a single known value, without the space around it.
func TextOf(val cty.Value) (string, error) {
	switch {
	case val.IsNull():
		return "", errors.New("null cannot stand here: give a value")
	case val.Type() == cty.String:
		return strings.TrimSpace(val.AsString()), nil
	case val.Type() == cty.Bool:
		return strconv.FormatBool(val.True()), nil
	case val.Type() == cty.Number:
		if n, accuracy := val.AsBigFloat().Int64(); accuracy == big.Exact {
			return strconv.FormatInt(n, 10), nil
		}
		// Through a float, since spelling out 1e999999999 would take for ever.
		n, _ := val.AsBigFloat().Float64()
		return strconv.FormatFloat(n, 'g', -1, 64), nil
	}
	return "", errors.New("this must be a single value: remove the brackets or braces around it")
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false: write one of those", text)
}

func parseInt(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s is too large: choose a number below %d", text, math.MaxInt32)
	} else if err != nil {
		return 0, fmt.Errorf("%q is not a whole number: write digits only", text)
	}
	return int(n), nil
}

// parseChoice finds text among choices in any letter case. With no choices, all text is good.
func parseChoice(text string, choices []string) (string, error) {
	if len(choices) == 0 {
		return text, nil
	}
	if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
		return choices[i], nil
	}
	return "", fmt.Errorf("%q is not a choice here. %s", text, diag.Suggest(text, choices, "Choose "+diag.Join(choices, "or")))
}

// Text is free text. Space around it is dropped and lines end in LF, as Proxmox stores notes.
type Text string

func (t *Text) parseValue(val cty.Value) error {
	text, err := TextOf(val)
	*t = Text(strings.ReplaceAll(text, "\r\n", "\n"))
	return err
}

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/talosgen/talosgen/internal/discover"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

// discover fills a starter in from Proxmox. Without an answer the spec is still worth having.
func (a *app) discover(ctx context.Context, s *spec.Starter) {
	settings, err := proxmox.ResolveText(s.Endpoint)
	if err != nil {
		return
	}
	warnf := newConsole(a, false).Warnf
	site, err := discover.Look(ctx, settings, s.IDs())
	if errors.Is(err, proxmox.ErrNoCredentials) {
		return
	} else if err != nil {
		warnf("Proxmox could not be asked, so the spec goes by the flags alone: %v.", err)
		return
	}
	ask := discover.Default
	if keyboard, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(keyboard.Fd())) {
		ask = a.asker(bufio.NewScanner(keyboard))
	}
	if lacking := site.Fill(s, ask); len(lacking) > 0 {
		warnf("Proxmox shows no %s, so check the spec. To see everything, the credentials need Sys.Audit, SDN.Audit and Datastore.Audit.", strings.Join(lacking, ", and no "))
	}
}

func (a *app) asker(answers *bufio.Scanner) discover.Ask {
	return func(q discover.Question) []int {
		fmt.Fprintf(a.stderr, "%s\n", q.Text)
		for i, option := range q.Options {
			fmt.Fprintf(a.stderr, "  %d) %s\n", i+1, option)
		}
		prompt := "Type a number, or only Enter for the first: "
		if q.Several {
			prompt = "Type their numbers, or only Enter for all: "
		}
		for fmt.Fprint(a.stderr, prompt); answers.Scan() && strings.TrimSpace(answers.Text()) != ""; fmt.Fprint(a.stderr, prompt) {
			if chosen := chosenIn(answers.Text(), q); chosen != nil {
				return chosen
			}
		}
		return discover.Default(q)
	}
}

// chosenIn takes an option's name as well as its number. It gives nil for a line that is no answer.
func chosenIn(line string, q discover.Question) (chosen []int) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, ",", " ")) {
		i := slices.IndexFunc(q.Options, func(option string) bool { return strings.EqualFold(strings.Fields(option)[0], word) })
		if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(q.Options) {
			i = n - 1
		}
		if i < 0 || len(chosen) > 0 && !q.Several {
			return nil
		} else if !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

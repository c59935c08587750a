package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/report"
)

// console is a rollout's UI. On a terminal it keeps a line per node up to date; elsewhere it
// prints a line per step.
type console struct {
	*app
	autoApprove bool
	// width and height are zero unless stderr is a terminal that can redraw.
	width, height int

	mu       sync.Mutex
	subjects []string // with a line on the screen, in the order of their first step
	latest   map[string]string
	drawn    int
}

func newConsole(a *app, autoApprove bool) *console {
	c := &console{app: a, autoApprove: autoApprove, latest: map[string]string{}}
	c.width, c.height = terminalSize(a.stderr)
	return c
}

// settle leaves the lines of progress as they are, and lets other text follow. It takes the lock.
func (c *console) settle() (unlock func()) {
	c.mu.Lock()
	c.subjects, c.drawn = nil, 0
	return c.mu.Unlock
}

func (c *console) ShowPlan(plan report.Plan) { c.Show(plan.Text) }

func (c *console) Show(text string) {
	defer c.settle()()
	_ = c.show(text) // a reader that has gone must not stop a rollout
}

func (c *console) Notef(format string, args ...any) {
	defer c.settle()()
	fmt.Fprintf(c.stderr, "%s\n", diag.Scrub(fmt.Sprintf(format, args...)))
}

func (c *console) Warnf(format string, args ...any) { c.Notef("Warning: "+format, args...) }

func (c *console) Step(node, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	node = cmp.Or(node, "cluster")
	if c.width < 20 || c.height < 4 {
		fmt.Fprintf(c.stderr, "%s: %s\n", node, text)
		return
	}
	if c.latest[node] = text; !slices.Contains(c.subjects, node) {
		c.subjects = append(c.subjects, node)
	}
	// The cursor cannot go back above the screen, so the oldest lines make way.
	c.subjects = c.subjects[max(0, len(c.subjects)-c.height+2):]
	var screen strings.Builder
	if c.drawn > 0 {
		fmt.Fprintf(&screen, "\x1b[%dA", c.drawn)
	}
	longest := len(slices.MaxFunc(c.subjects, func(a, b string) int { return len(a) - len(b) }))
	for _, subject := range c.subjects {
		fmt.Fprintf(&screen, "\r\x1b[K%.*s\n", c.width-1, fmt.Sprintf("  %-*s  %s", longest, subject, c.latest[subject]))
	}
	c.drawn = len(c.subjects)
	fmt.Fprint(c.stderr, &screen)
}

func (c *console) Confirm(ctx context.Context, question, answer string) error {
	if c.autoApprove {
		return nil
	}
	fmt.Fprintf(c.stderr, "\n%s Type %q to go on: ", question, answer)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n')
		typed <- line
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-typed:
		if line == "" {
			fmt.Fprintln(c.stderr)
			return errors.New("there was no answer, so nothing was changed: where nobody can answer, pass --auto-approve")
		} else if !strings.EqualFold(strings.TrimSpace(line), answer) {
			return fmt.Errorf("the answer was not %q, so nothing was changed", answer)
		}
		return nil
	}
}

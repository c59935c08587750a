package main

import (
	"strings"
	"testing"
)

func TestAWarningKeepsItsAdviceAndLosesTheToken(t *testing.T) {
	t.Setenv("PROXMOX_VE_API_TOKEN", "root@pam!ci=0b7e5c1a")
	var out strings.Builder
	newConsole(&app{stderr: &out}, false).Warnf("Proxmox refused %s as credentials: check the token.", "0b7e5c1a")
	if want := "Warning: Proxmox refused ******** as credentials: check the token.\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestProgress(t *testing.T) {
	steps := func(width int) string {
		var out strings.Builder
		c := newConsole(&app{stderr: &out}, false)
		c.width, c.height = width, 24
		c.Step("cp-01", "creating the VM")
		c.Step("", "a step that is too long for the line")
		c.Step("cp-01", "healthy")
		return out.String()
	}
	if got, want := steps(0), "cp-01: creating the VM\ncluster: a step that is too long for the line\ncp-01: healthy\n"; got != want {
		t.Errorf("in a pipe: %q", got)
	}
	if got, want := steps(30), "\x1b[2A\r\x1b[K  cp-01    healthy\n\r\x1b[K  cluster  a step that is too\n"; !strings.HasSuffix(got, want) {
		t.Errorf("on a terminal: %q", got)
	}
}

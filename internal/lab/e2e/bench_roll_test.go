//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkRollout upgrades Talos on every node. talosgen's own time is that of its process on the
// CPU, which leaves out tofu's and the wait for the nodes.
func BenchmarkRollout(b *testing.B) {
	for _, nodes := range []int{7, 50} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			r := releases["1.13"]
			s := runningSite(b, r, nodes-3)
			var own, whole time.Duration
			for b.Loop() {
				s.edit(r.talos, r.nextTalos)
				r.talos, r.nextTalos = r.nextTalos, r.talos
				cmd, start := s.command(talosgen(b), "apply", "--auto-approve"), time.Now()
				s.check(cmd.Start())
				// Once it is reaped, its time can no longer be told from its children's.
				s.check(unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
				stat := strings.Fields(string(must(os.ReadFile(fmt.Sprint("/proc/", cmd.Process.Pid, "/stat")))))
				const user, system, tick = 13, 14, 10 * time.Millisecond
				own += time.Duration(must(strconv.Atoi(stat[user]))+must(strconv.Atoi(stat[system]))) * tick
				whole += time.Since(start)
				s.check(cmd.Wait())
				s.equal("the nodes upgraded", nodes, len(s.judge(1)["upgraded"]))
			}
			reportTime(b, own/time.Duration(nodes), "own-ms/node")
			reportTime(b, whole/time.Duration(nodes), "whole-ms/node")
		})
	}
}

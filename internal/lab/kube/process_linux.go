package kube

import "syscall"

// dieWithParent also takes the child out of the terminal's process group: the lab stops it.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

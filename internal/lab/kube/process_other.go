//go:build !linux

package kube

import "syscall"

// dieWithParent can do nothing here, so a lab that is killed leaves its children behind.
func dieWithParent() *syscall.SysProcAttr { return nil }

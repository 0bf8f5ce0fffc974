//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

// Only Linux has Landlock, namespaces, cgroups and /proc.

func landlockABI() int { return 0 }

func confineAndExec(job) error { return errors.ErrUnsupported }

func unshare(*syscall.SysProcAttr, bool, bool) {}

func findCgroups() *cgroups { return nil }

func (*cgroups) limit(*job) (func() error, error) { return nil, errors.ErrUnsupported }

func checkUsage(int, Limits, bool) error { return nil }

func machineMemory() uint64 { return 0 }

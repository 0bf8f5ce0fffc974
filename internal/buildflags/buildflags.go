// Package buildflags lets a test build other code as it was built itself. Go compiles every dependency again for any other flags.
package buildflags

import (
	"runtime/debug"
	"slices"
)

// Own are the flags of the running program that reach the compiler, each as -NAME=VALUE.
func Own() (flags []string) {
	if info, known := debug.ReadBuildInfo(); known {
		for _, setting := range info.Settings {
			if slices.Contains([]string{"-gcflags", "-race", "-tags", "-trimpath"}, setting.Key) {
				flags = append(flags, setting.Key+"="+setting.Value)
			}
		}
	}
	return flags
}

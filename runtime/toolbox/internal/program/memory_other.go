//go:build !linux

package program

// limitMemory leaves it to the watcher: no other system holds a process to a limit on its data.
func limitMemory() {}

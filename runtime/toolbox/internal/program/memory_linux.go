package program

import "syscall"

// limitMemory makes one huge allocation fail, which the watcher would see too late.
func limitMemory() {
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 4 * maxMemory, Max: 4 * maxMemory}) // A lower limit stays.
}

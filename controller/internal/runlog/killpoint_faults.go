//go:build faults

package runlog

import (
	"os"
	"strconv"
	"syscall"
)

// killPoint counts itself in the file FACTORY_TEST_POINTS, and kills the process at the number FACTORY_TEST_KILL_AT.
func killPoint() {
	file, err := os.OpenFile(os.Getenv("FACTORY_TEST_POINTS"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = file.WriteString(".") // The size says whether that worked.
	if info, err := file.Stat(); err == nil && strconv.FormatInt(info.Size(), 10) == os.Getenv("FACTORY_TEST_KILL_AT") {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

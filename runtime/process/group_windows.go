package process

import "os/exec"

// isolate has nothing to do on Windows, which has no process groups to signal.
func isolate(*exec.Cmd) (endGroup func()) { return func() {} }

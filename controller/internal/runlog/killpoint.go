//go:build !faults

package runlog

// killPoint is where the build for make test-faults can die.
func killPoint() {}

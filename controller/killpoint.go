//go:build !faults

package controller

// killPoint is where the build for make test-faults can die.
func killPoint() {}

// Package setup does what a sandboxed command needs from outside its confinement, in the process that then enters it.
package setup

import (
	"encoding/gob"
	"encoding/hex"
	"strings"
)

const flag = "--sandbox-set-up"

// Steps are what there is to do.
type Steps struct {
	// Cgroups are the files through which the process joins them.
	Cgroups []string
	Overlay *Overlay
}

// Overlay is a layer as the kernel mounts it, at Target. Lower is in order from the top.
type Overlay struct {
	Target, Upper, Work string
	Lower               []string
}

// Before returns a command in which this program's executable takes the steps, and then becomes argv.
func (s Steps) Before(executable string, argv []string) ([]string, error) {
	var encoded strings.Builder
	err := gob.NewEncoder(hex.NewEncoder(&encoded)).Encode(s)
	return append([]string{executable, flag, encoded.String()}, argv...), err
}

package sandbox

import (
	_ "embed"
	"fmt"
	"strings"
)

// seatbeltProgram is never looked up on PATH.
const seatbeltProgram = "/usr/bin/sandbox-exec"

var (
	//go:embed seatbelt_base.sb
	seatbeltBase string
	//go:embed seatbelt_network.sb
	seatbeltNetwork string
)

// seatbeltArgs writes the policy as a macOS sandbox profile, in which the last
// rule that matches decides. Paths go in as parameters, so none needs quoting.
func seatbeltArgs(j job, executable string) []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if j.Network {
		profile.WriteString(seatbeltNetwork)
	}
	rules := map[access][]string{
		hidden:   {"(deny file-read-data file-read-xattr file-map-executable file-write* %s)"},
		readable: {"(allow file-read-data file-read-xattr file-map-executable %s)", "(deny file-write* %s)"},
		writable: {
			"(allow file-read-data file-read-xattr file-map-executable file-write* %s)",
			"(allow network-bind network-inbound (local unix-socket %s))",
			"(allow network-outbound (remote unix-socket %s))",
		},
	}
	p := j.Policy.clone()
	p.grant(readable, executable)
	var args []string
	for i, path := range p.boundaries() {
		args = append(args, "-D", fmt.Sprintf("PATH_%d=%s", i, path))
		for _, rule := range rules[p.Rules[path]] {
			fmt.Fprintf(&profile, rule+"\n", fmt.Sprintf(`(subpath (param "PATH_%d"))`, i))
		}
	}
	return append(args, "-p", profile.String(), "--", executable)
}

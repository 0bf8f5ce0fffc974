package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const agentFormat = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>%s
	</array>
	<key>EnvironmentVariables</key>
	<dict>%s
	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>60</integer>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<key>StandardOutPath</key><string>%[5]s</string>
	<key>StandardErrorPath</key><string>%[5]s</string>
</dict>
</plist>
`

// wrapper stands in for what launchd lacks: an environment file, and no restart after exit status 2.
// The trap is set first, so that no worker is left without it. A signal cuts wait short, so it is repeated for the worker's own status.
const wrapper = `if [ -f "$0" ]; then set -a; . "$0"; fi; trap '[ "$!" ] || exit 0; cut=1; kill $!' TERM; "$@" & ` +
	`while cut=; wait $!; ended=$?; [ "$cut" ] && [ $ended -gt 128 ]; do :; done; [ $ended = 0 ] || [ $ended = 2 ]`

func launchd(name, home string) Service {
	path, log := filepath.Join(home, "Library", "LaunchAgents", name+".plist"), filepath.Join(home, "Library", "Logs", name+".log")
	domain := fmt.Sprint("gui/", os.Getuid())
	return Service{
		Path: path, Logs: "tail -f ~/Library/Logs/" + name + ".log",
		render: func(d Definition) string {
			var arguments, variables strings.Builder
			for _, word := range append([]string{"/bin/sh", "-c", wrapper, d.SecretsFile}, d.Command...) {
				fmt.Fprintf(&arguments, "\n\t\t<string>%s</string>", html.EscapeString(word))
			}
			for _, entry := range d.Environment {
				key, value, _ := strings.Cut(html.EscapeString(entry), "=")
				fmt.Fprintf(&variables, "\n\t\t<key>%s</key><string>%s</string>", key, value)
			}
			return fmt.Sprintf(agentFormat, name, &arguments, &variables, stopWithin.Seconds(), html.EscapeString(log))
		},
		unloads: true, start: [][]string{{"launchctl", "bootstrap", domain, path}}, stop: [][]string{{"launchctl", "bootout", domain + "/" + name}},
		show: []string{"launchctl", "print", domain + "/" + name},
		state: func(shown string) string {
			return strings.TrimPrefix(regexp.MustCompile(`state = .*`).FindString(shown), "state = ")
		},
	}
}

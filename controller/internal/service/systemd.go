package service

import (
	"fmt"
	"path/filepath"
	"strings"
)

const unitFormat = `[Unit]
Description=%s

[Service]
ExecStart=%s
Environment=%s
EnvironmentFile=-%s
Restart=on-failure
RestartSec=60
# A fault of the setup does not go away by itself.
RestartPreventExitStatus=2
# Only the worker gets SIGTERM, so its runs can finish.
KillMode=mixed
TimeoutStopSec=%.0f
# A build that runs out of memory fails its own check, and leaves the other runs alone.
OOMPolicy=continue

[Install]
WantedBy=default.target
`

func systemd(name, home, configHome string) Service {
	if !filepath.IsAbs(configHome) {
		configHome = filepath.Join(home, ".config")
	}
	unit := name + ".service"
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Service{
		Path: filepath.Join(configHome, "systemd", "user", unit), Logs: "journalctl --user --unit " + unit,
		render: func(d Definition) string {
			// Variables are expanded in a command's arguments alone.
			command := quoted(d.Command[:1]) + " " + strings.ReplaceAll(quoted(d.Command[1:]), "$", "$$")
			return fmt.Sprintf(unitFormat, name, command, quoted(d.Environment), strings.ReplaceAll(d.SecretsFile, "%", "%%"), stopWithin.Seconds())
		},
		start:  [][]string{systemctl("daemon-reload"), systemctl("enable", unit), systemctl("restart", "--no-block", unit)},
		stop:   [][]string{systemctl("disable", "--now", unit)},
		forget: [][]string{systemctl("daemon-reload")},
		show:   systemctl("show", "--property=ActiveState", "--value", unit), state: strings.TrimSpace,
	}
}

func quoted(words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	var all []string
	for _, word := range words {
		all = append(all, `"`+escape.Replace(word)+`"`)
	}
	return strings.Join(all, " ")
}

package controller

import (
	"os"
	"path/filepath"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/runtime/redact"
)

// newRedactor knows the environment's secrets, and those that the operator hands to the provider or to install.
func (c *Controller) newRedactor(operator config.Operator) *redact.Redactor {
	redactor := redact.New(redact.EnvironmentSecrets(c.options.Environ)...)
	if operator.Provider != nil {
		redactor.Add(c.getenv(operator.Provider.APIKeyEnv))
	}
	for _, name := range operator.Sandbox.InstallEnv {
		// Whatever its name, it was kept from other commands for a reason.
		redactor.Add(redact.EnvironmentSecrets([]string{"TOKEN=" + c.getenv(name)})...)
	}
	for _, path := range operator.Sandbox.InstallFiles {
		if inHome, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(c.getenv("HOME"), inHome)
		}
		// The sandbox refuses an entry that is not a file.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			redactor.Add(redact.FileSecrets(content)...)
		}
	}
	return redactor
}

package controller

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/runtime/redact"
)

// redactorFor knows the environment's secrets, GitHub's token, and those that the operator hands to the provider or to install.
// A value that is part of the run's own paths is no secret, and hiding it would leave a record that cannot resume.
func (c *Controller) redactorFor(s site, paths ...string) *redact.Redactor {
	operator := s.settings.Operator
	public := strings.Join(append(paths, c.dataDir, c.options.ConfigFile), "\x00")
	redactor := redact.New(slices.DeleteFunc(redact.EnvironmentSecrets(c.options.Environ), func(value string) bool {
		return strings.Contains(public, value)
	})...)
	if s.github != nil {
		s.github.Conceal(redactor)
	}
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

func encodeRedacted(redactor *redact.Redactor, document any) ([]byte, error) {
	encoded, err := json.MarshalIndent(document, "", "  ")
	return append(redactor.JSON(encoded), '\n'), err
}

// redacted is a copy of value in which no text holds a secret.
func redacted[T any](redactor *redact.Redactor, value T) (shown T, err error) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(redactor.JSON(encoded), &shown)
	}
	return shown, err
}

package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
	"gh-factory/skills/profile"
)

// Configure reads the repository's layer from the base commit, never from a tree that a model changed.
func (t *Resolved) Configure(ctx context.Context, modelProfile string) (err error) {
	sources := t.Config
	sources.ModelProfile = modelProfile
	if name := t.RepositoryConfig(); t.Clone != nil {
		sources.Repository, err = t.Clone.ReadFile(ctx, t.settingsCommit(), name, config.MaxBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = fmt.Errorf("%s is over the limit of 1 MiB: shorten it", name)
		} else if err == nil && sources.Repository == nil && name != config.RepositoryFile {
			err = fmt.Errorf("the config input names %s, which commit %.7s does not have: commit it, or correct the input", name, t.BaseSHA)
		}
	}
	if err == nil {
		t.Settings, err = config.Load(sources)
	}
	if err == nil && t.Settings.Tools.Allows("codeact") {
		t.Helpers, err = readHelpers(sources.UserFile)
	}
	if err == nil && t.Replay != nil {
		err = t.shutOutLaterWork()
	}
	if err == nil && t.Throwaway {
		err = requireBubblewrap(&t.Settings.Sandbox)
	}
	if err == nil && t.GitHub != nil {
		t.GitHub.Patience = time.Duration(t.Settings.Timeouts.GitHub)
	}
	return stop.Setup(err)
}

// ConfigureFor is Configure for a run that has a record. A fork's code gets none of the secrets that the operator hands to commands.
func (t *Resolved) ConfigureFor(ctx context.Context, run *record.Run) error {
	if err := t.Configure(ctx, run.ModelProfile); err != nil || run.Guest() == nil || !run.Guest().Fork {
		return err
	}
	settings := &t.Settings.Sandbox
	if sandbox.Mode(settings.Mode) == sandbox.ModeNone {
		return stop.Setupf("sandbox.mode is none, and a fork's code runs only in a sandbox: remove that setting")
	}
	if len(slices.Concat(settings.InstallEnv, settings.InstallFiles, settings.Copy, t.Settings.EnvPassthrough)) > 0 {
		t.Warnings = append(t.Warnings, "a fork's code gets nothing of sandbox.install_env, install_files and copy, or of repository.env_passthrough")
	}
	// The two lists for install stay, as they also say what to hide and to redact.
	t.Untrusted, settings.Copy, t.Settings.EnvPassthrough = true, nil, nil
	return nil
}

// requireBubblewrap holds a runner, where sudo and Docker are within reach, to the sandbox that hides them.
func requireBubblewrap(settings *config.Sandbox) error {
	if !slices.Contains([]sandbox.Mode{sandbox.ModeAuto, sandbox.ModeBubblewrap}, sandbox.Mode(settings.Mode)) {
		return fmt.Errorf("sandbox.mode is %s, and Actions requires bubblewrap: remove that setting", settings.Mode)
	}
	settings.Mode = string(sandbox.ModeBubblewrap)
	return nil
}

// readHelpers takes the .star files beside the user's config.
func readHelpers(userFile string) (helpers []toolbox.Helper, err error) {
	const limit = 256 << 10
	entries, _ := os.ReadDir(filepath.Dir(userFile)) // There need be no such folder.
	for _, entry := range entries {
		name := filepath.Join(filepath.Dir(userFile), entry.Name())
		if userFile == "" || !strings.EqualFold(filepath.Ext(name), ".star") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
			return nil, fmt.Errorf("%s is not a file of at most %d KiB: shorten or remove it", name, limit>>10)
		}
		content, readErr := os.ReadFile(name)
		text, textErr := taskfile.Decode(content)
		helper, err := toolbox.ParseHelper(entry.Name(), text, helpers)
		if err := cmp.Or(readErr, textErr, err); err != nil {
			return nil, fmt.Errorf("a helper for codeact in %s: %w: correct or remove it", filepath.Dir(name), err)
		}
		helpers = append(helpers, helper)
	}
	return helpers, nil
}

// Redactor knows the environment's secrets, GitHub's token, and those that the operator hands to providers, to MCP servers or to install.
// A value that is part of the run's own paths is no secret, and hiding it would leave a record that cannot resume.
func (t *Resolved) Redactor(paths ...string) *redact.Redactor {
	operator := t.Settings.Operator
	public := strings.Join(append(paths, t.DataDir, t.Config.File), "\x00")
	redactor := redact.New(slices.DeleteFunc(redact.EnvironmentSecrets(t.Environ), func(value string) bool {
		return strings.Contains(public, value)
	})...)
	if t.GitHub != nil {
		t.GitHub.Conceal(redactor)
	}
	for _, name := range operator.SecretVariables() {
		redactor.Add(t.Getenv(name))
	}
	for _, name := range operator.PrivateVariables() {
		// Whatever its name, it was kept from other commands for a reason.
		redactor.Add(redact.EnvironmentSecrets([]string{"TOKEN=" + t.Getenv(name)})...)
	}
	redactor.Add(redact.EnvironmentSecrets(operator.AddressParameters())...)
	for _, path := range operator.Sandbox.InstallFiles {
		if inHome, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(t.Getenv("HOME"), inHome)
		}
		// The sandbox refuses an entry that is not a file.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			redactor.Add(redact.FileSecrets(content)...)
		}
	}
	return redactor
}

// EncodeRedacted writes a document as indented JSON that holds no secret.
func EncodeRedacted(redactor *redact.Redactor, document any) ([]byte, error) {
	encoded, err := json.MarshalIndent(document, "", "  ")
	return append(redactor.JSON(encoded), '\n'), err
}

// Redacted is a copy of value in which no text holds a secret.
func Redacted[T any](redactor *redact.Redactor, value T) (shown T, err error) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(redactor.JSON(encoded), &shown)
	}
	return shown, err
}

// HowToAddACheck ends a message about a repository that has none.
func (t *Resolved) HowToAddACheck(found profile.Profile) string {
	seen := cmp.Or(strings.Join(found.Technologies, ", "), "no known language")
	if len(found.NotRun) > 0 {
		seen += ", and CI steps that cannot be taken, which gh factory profile lists"
	}
	return "set repository.commands.verify in " + t.RepositoryConfig() + ", and commit that file. The scan saw " + seen + ". For example, merged with any repository key that the file has:\nrepository: {commands: {verify: [make test]}}"
}

// UnreadSettings warns of a settings file in the checkout that is not the base's, and so is not in force.
func (t *Resolved) UnreadSettings(ctx context.Context) (warnings []string) {
	name := t.RepositoryConfig()
	path := filepath.Join(t.Clone.Root, name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > config.MaxBytes || t.Throwaway || t.MirrorOf != "" || t.Replay != nil {
		return nil
	} else if given, err := os.Stat(t.Config.File); err == nil && os.SameFile(info, given) {
		return nil
	}
	saved, _ := os.ReadFile(path) // One that cannot be read differs from any that was committed.
	isIn := func(commit string) bool {
		committed, _ := t.Clone.ReadFile(ctx, commit, name, config.MaxBytes)
		return taskfile.UnixLines(string(committed)) == taskfile.UnixLines(string(saved))
	}
	if isIn(t.BaseSHA) {
		return nil
	}
	fault := "has uncommitted changes"
	if isIn("HEAD") {
		fault = "is not the same in your checkout as in the base"
	}
	warning := fmt.Sprintf("%s %s, and settings are read from the base, commit %.7s.", name, fault, t.BaseSHA)
	// --config is the operator's, who may open the sandbox. The file could be a stranger's.
	sources := t.Config
	sources.Repository = saved
	if _, err := config.Load(sources); err != nil {
		return []string{warning + " As a repository's file, it would be refused: " + err.Error()}
	}
	return []string{warning + " It decides what is checked, so if you have read it and trust it, add --config " + stop.Quote(path)}
}

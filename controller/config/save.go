package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// LoadToMend is Load for someone who is about to choose models, and whose table may break the family rule.
func LoadToMend(sources Sources) (Loaded, error) {
	sources.anyFamily = true
	return Load(sources)
}

// SaveModels makes the table the user's own, by writing the roles that differ. Outside the key models, the file keeps its text.
func SaveModels(userFile, modelProfile string, table Models) error {
	if userFile == "" {
		return errors.New("you have no configuration file, as HOME is not set")
	}
	sources := Sources{UserFile: userFile, ModelProfile: modelProfile}
	before, err := LoadToMend(sources)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(userFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	byHand := fmt.Errorf("%s shares its models through YAML anchors: write them out, or edit it by hand", userFile)
	if sources.user, err = withModels(old, before.Models, table); err != nil {
		return byHand
	}
	if shared, err := LoadToMend(sources); err != nil || shared.Models.AsConfigured() != table.AsConfigured() {
		return byHand
	}
	if _, err := Load(sources); err != nil || before.Models.AsConfigured() == table.AsConfigured() {
		return err
	}
	// Dotfiles are often links.
	target, _ := filepath.EvalSymlinks(userFile)
	target, mode := cmp.Or(target, userFile), fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), maybe.WriteFile(target, sources.user, mode))
}

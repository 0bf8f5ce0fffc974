// Package php describes PHP, with Composer and PHPUnit.
package php

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
)

const registry scan.Ecosystem = "packagist"

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans: []func(*scan.Scanner){scanPHP}, Code: map[string]scan.Ecosystem{".php": registry},
			Manifests: []string{"composer.json"}, Locks: map[string]scan.Lock{"composer.lock": {Manifests: "composer.json"}}, Tools: []string{"php"},
			Toolsets: []scan.Toolset{{
				Ecosystem: registry,
				Programs: []scan.Program{
					{Names: "phpunit simple-phpunit pest", Kind: scan.Test, Reports: true},
					{Names: "php-cs-fixer pint rector", Unless: `--dry-run|--test|^check`, Kind: scan.Rewrites}, {Names: "phpcbf", Kind: scan.Rewrites},
					{Names: "phpstan psalm phpcs php-cs-fixer pint rector parallel-lint", Kind: scan.Lint},
					{Names: "composer", Args: `^validate`, Kind: scan.Lint}, {Names: "composer", Args: `^audit`, Kind: scan.Online}, {Names: "composer", Kind: scan.Quiet},
				},
				Launchers: map[string]scan.Launcher{"php": {Values: "-d"}, "composer exec": {}},
				Tasks:     map[string]scan.TaskReader{"composer": composerScript},
			}},
			CI: scan.CI{Setups: map[string]scan.Setup{"shivammathur/setup-php": {Tool: "php", VersionInput: "php-version"}}},
		},
		Sandbox: descriptor.Sandbox{
			Caches: map[string]string{"COMPOSER_CACHE_DIR": "composer"}, Set: map[string]string{"COMPOSER_ALLOW_SUPERUSER": "1"}, WorkspacePrograms: []string{"vendor/bin"},
			SystemFiles: []string{"/etc/php"}, Credentials: []string{".composer/auth.json", ".config/composer/auth.json"},
		},
		Languages: map[string]descriptor.Language{".php": descriptor.BracedLanguage()},
		Tests: descriptor.Tests{
			Files: []string{"**/*Test.php"}, Config: []string{"**/{phpunit.xml,phpstan.neon,psalm.xml,phpcs.xml}{,.dist}"}, Linter: `phpstan|psalm|phpcs`, Runner: `phpunit`,
			Interpreter: `php`,
			BuildError:  `PHP Parse error|Class .* not found|Call to undefined`,
		},
		Output:     descriptor.Output{Caches: []string{"**/.phpunit.result.cache", "**/.phpunit.cache/**"}},
		Toolchains: map[string]string{".php": "php --version"},
		Pins:       map[string]descriptor.Pin{"php": {Version: "php --version"}},
		Workflow:   descriptor.Workflow{MissingToolchains: map[string]string{"PHP": "php"}},
	}
}

func scanPHP(s *scan.Scanner) {
	for _, dir := range s.FoldersWith("composer.json") {
		if !s.StartsProject(dir, "composer.json") {
			continue
		}
		s.Uses("PHP", "composer")
		project, check := s.Project(registry, dir), "phpunit"
		s.Command(project, scan.Installing, "composer install --no-interaction --no-progress")
		s.Command(project, scan.Updating, "composer update --no-interaction --no-progress")
		if strings.Contains(s.Optional(dir, "composer.json"), `"phpunit/phpunit"`) {
			check = "vendor/bin/phpunit"
		}
		if slices.ContainsFunc([]string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}, func(name string) bool { return s.Has(dir, name) }) {
			s.Command(project, scan.Verifying, check)
		}
	}
}

func composerScript(s *scan.Scanner, dir string, words []string) *scan.Task {
	words = slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "run" || word == "run-script" || strings.HasPrefix(word, "-") })
	if len(words) == 0 {
		return nil
	}
	file := path.Join(dir, "composer.json")
	script := s.Peek(file, json.Unmarshal).At("scripts", words[0])
	if !script.Exists() {
		return nil
	}
	task := &scan.Task{Whole: dir != "."}
	for _, text := range append(script.Texts(), script.Text()) {
		if name, refers := strings.CutPrefix(text, "@"); refers && !strings.HasPrefix(name, "php ") {
			text = "@composer " + name
		}
		task.Scripts = append(task.Scripts, scan.Script{Source: file + ": " + words[0], Name: words[0], Dir: dir, Text: strings.TrimPrefix(text, "@")})
	}
	return task
}

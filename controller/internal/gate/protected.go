package gate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

const ownConfig = "gh-factory's own config"

// protectedChanges finds those that only a person may allow. An approval names the
// file's content, so a later edit needs a new one.
func protectedChanges(ctx context.Context, s Subject) (violations []record.Violation, _ error) {
	for _, change := range s.Changes {
		kind := protectedKind(change.Path)
		if change.Path == s.ConfigFile {
			kind = ownConfig
		}
		if kind == "" && change.Mode == workspace.ModeSymlink {
			target, err := s.Workspace.Blob(ctx, change.Blob)
			if err != nil {
				return nil, err
			}
			if leavesTree(change.Path, target) {
				kind = "a link that may leave the repository"
			}
		}
		if kind != "" {
			violations = append(violations, record.Violation{
				Path: change.Path, Message: fmt.Sprintf("%s is protected (%s)", change.Path, kind),
				Subject: "protected " + change.Path + " " + change.Blob,
			})
		}
	}
	return violations, nil
}

func protectedKind(file string) string {
	// Some file systems ignore case, so another spelling reaches the same file.
	file = strings.ToLower(file)
	is := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) }
	switch {
	case is(".github/{workflows,actions}/**") || file == ".github":
		return "it runs with the repository's secrets"
	case is(".github/factory.{yaml,yml}"):
		return ownConfig
	case is("{,.github/,docs/}codeowners") || file == ".gitmodules":
		return "it decides who reviews code or where code comes from"
	case is("**/*.{pem,key,p12,pfx,jks,keystore}") || is("**/id_{rsa,dsa,ecdsa,ed25519}") || is("**/.{ssh,aws,gnupg}/**"):
		return "a key"
	case is("**/.env.{example,sample,template,dist}"):
		return ""
	case is("**/{.env,.env.*,.netrc,.pypirc,.git-credentials}") || is("**/{secrets,credentials}.{json,yaml,yml,toml}"):
		return "a file for secrets"
	}
	return ""
}

func leavesTree(link, target string) bool {
	parts := strings.Split(strings.ToLower(path.Join(path.Dir(link), target)), "/")
	// A target such as a/../b could lead anywhere, as a may be a link too.
	steps := strings.Split(target, "/")
	firstName := slices.IndexFunc(steps, func(step string) bool { return step != "." && step != ".." })
	turnsBack := firstName >= 0 && slices.Contains(steps[firstName:], "..")
	return path.IsAbs(target) || parts[0] == ".." || turnsBack || slices.Contains(parts, ".git")
}

package proof

import (
	"context"
	"errors"
	"go/scanner"
	"go/token"
	"path"
	"slices"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// inert reports whether no test could be expected to catch the change to a file.
func (p *prover) inert(ctx context.Context, change workspace.Change) (bool, error) {
	if path.Ext(change.Path) != ".go" {
		return isInert(change.Path), nil
	}
	before, beforeErr := p.read(ctx, p.Workspace.BaseTree, change.Path)
	after, err := p.read(ctx, p.Tree, change.Path)
	return sameGoCode(before, after), errors.Join(beforeErr, err)
}

// sameGoCode reports whether two sources differ in comments and layout alone.
func sameGoCode(before, after []byte) bool {
	code := goTokens(before)
	// The comments of a cgo file are C.
	return len(code) > 0 && !slices.Contains(code, `STRING "C"`) && slices.Equal(code, goTokens(after))
}

var goDirective = lazy.Regexp(`^//(go:|line |export | ?\+build )`)

func goTokens(source []byte) (tokens []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return tokens
		case kind != token.COMMENT || goDirective().MatchString(text):
			tokens = append(tokens, kind.String()+" "+text)
		}
	}
}

package golang

import "gh-factory/internal/ecosystem/descriptor"

func language() descriptor.Language {
	return descriptor.Language{
		Comment: descriptor.SlashComments, Text: "`[^`]*`|" + descriptor.DoubleQuoted + `|` + descriptor.SingleQuoted,
		Directive: `^//(go:|line |export | ?\+build )`,
		Function:  `^func (?:\([^)]*\) )?(\w+)`, Type: `^type (\w+)`, Test: `^func (?:\([^)]*\) )?(Test\w*)\(`,
		Private:   `^func [a-z]`,
		Condition: `^\s*(?:\} else )?if (?:[^;{]*; )?(.+?) \{(?:$| )`, Never: "false && (%s)",
		Untestable: `^(type |defer |func main\(|var _ |[\w.]+\.R?(Lock|Unlock)\(\))|^if (.*; )?\w*[eE]rr != nil \{\s*return\b.*\b\w*[eE]rr\b.*\s*\}$`,
		Assertion:  `\w\((t|tb)[,)]`, Failure: `\b(t|tb|b|f)\.(Error|Fatal|Fail)\w*\(|\bpanic\(`,
		Loose: `&&|\bContains\w*\(|\bHas(Prefix|Suffix)\(|\bNot(Nil|Empty|Zero)\(|\blen\(`, Existence: `\b(Method|Field)ByName\(`,
		Mock: `^\s*(?:\w+\.)?(\w+) = func\(`, OwnSource: `\bparser\.Parse(File|Dir)\(\w+, "\."`, Skip: `^\t(t|tb)\.Skip`,
		UnderRunner: `\btesting\.Testing\(\)|flag\.Lookup\("test\.|"-test\.|os\.Args\[0\].*"[._]?test|"testing\.tRunner"|"_test\.go"\)`,
		Suppression: `//\s*(nolint|lint:(file-)?ignore|#nosec|revive:disable)`,
	}
}

package rust

import "gh-factory/internal/ecosystem/descriptor"

func language() descriptor.Language {
	const public = `^\s*(?:pub(?:\(\w+\))? )?`
	return descriptor.Language{
		// A lone quote is a lifetime's.
		Comment: descriptor.SlashComments, Text: `\br##"(?s:.*?)"##|\br#"(?s:.*?)"#|\br"[^"]*"|"(?s:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'`,
		Function: public + `(?:(?:const|async|unsafe) )*fn (\w+)`, Type: public + `(?:struct|enum|trait|type|macro_rules!) (\w+)`, Test: `^\s*#\[(?:\w+::)?test\](?: .*?fn (\w+))?`,
		Private:   `^(pub\(\w+\) )?(async )?fn `,
		Condition: `^\s*(?:\} else )?if ([^l].*?|l[^e].*?|le[^t].*?) \{(?:$| )`, Never: "false && (%s)",
		Untestable: `^((pub(\(\w+\))? )?(use |mod \w+;|type )|#!?\[|fn main\(|(trace|debug|info|warn|error|eprintln|debug_assert\w*|unreachable)!)`,
		Assertion:  `#\[should_panic`, Failure: `\bpanic!`, Implicit: `\.(unwrap\w*|expect)\(|\?;`,
		Loose: `\bassert(_ne)?!|\|\||\.(is_(ok|some|err|empty)|contains|len|starts_with)\(`, Skip: `#\[ignore\b|\x60{3}.*\b(ignore|no_run|text)\b`,
		UnderRunner: `\bcfg!\((not\()?test\b|#\[cfg\(not\(test\)|^\s+#\[cfg\(test\)\]\s*(if|return|let)\b|thread::current\(\)\.name\(\).*test|current_exe\(\).*"deps`,
		Suppression: `#!?\[(allow|expect)\(`,
		InlineTest:  `^#\[(cfg\((all\()?test\b|test\])`, Doctest: "```",
	}
}

package python

import "gh-factory/internal/ecosystem/descriptor"

func language() descriptor.Language {
	return descriptor.Language{
		Comment: `#.*`, Text: `"""(?s:\\.|.)*?"""|'''(?s:\\.|.)*?'''|` + descriptor.DoubleQuoted + `|` + descriptor.SingleQuoted, Indented: true,
		Function: `^\s*(?:async )?def (\w+)`, Type: `^\s*class (\w+)`, Test: `^\s*(?:async )?def (test\w*)`,
		Private:   `^\s*(async )?def _[a-z]`,
		Condition: `^\s*(?:el)?if (.+?):(?:\s+[^\]]*)?$`, Never: "False and (%s)",
		Untestable: `^(from \S+ import |if __name__ ==|if (\w+\.)?TYPE_CHECKING|__(all|version)__ |raise NotImplementedError|except ImportError|pass$|\.\.\.$|@(\w+\.)?overload|` +
			`\w+: [^=]+$|\w+(: \w+)? = (\w+\.)?(TypeVar|getLogger|Union|Literal)\b|warnings\.warn\()`,
		Annotation: `^(\s*[\w.]+): [^=]+ =`,
		Assertion:  `\b(raises|warns|deprecated_call)\(|^\s*>>> `, Failure: `\braise\b|\b(pytest|self)\.fail\(`,
		Loose:     `\b(in|or|is not|isinstance|approx|len|startswith|endswith|Exception)\b|!=|assert(True|In|IsNotNone|NotEqual|Greater\w*|Less\w*|AlmostEqual|IsInstance)\(`,
		Existence: `\b(hasattr|callable|isfunction|signature)\(|\bin (dir|vars)\(|__all__`,
		Mock:      `patch\(['"][\w.]*\.(\w+)['"]|(?:patch\.object|setattr)\([\w.]+, ['"](\w+)['"]|setattr\(['"][\w.]*\.(\w+)['"]|^\s*\w+\.(\w+) = (?:lambda|\w*Mock)`,
		OwnSource: `\bgetsource\w*\(|\.__(code|doc)__|\bopen\(\w+\.__file__|Path\(\w+\.__file__\)\.read`, Skip: `mark\.(skip|xfail)\b|unittest\.skip\(|^ {0,4}pytest\.skip\(`,
		UnderRunner: `PYTEST_(CURRENT_TEST|VERSION)|['"]_?(pytest|unittest)['"] (not )?in (sys\.|os\.)|sys\.modules\.get\(['"]pytest|(stack\(\)|f_code|co_name|\.function).*['"]test_?['"]`,
		Suppression: `(?i:#\s*(noqa|type: ?ignore|(pylint|pyright|mypy|ruff|flake8): ?(disable|ignore|noqa)|nosec|pragma:? no ?cover))|doctest: \+SKIP`,
		Doctest:     `>>> `,
	}
}

package javascript

import "gh-factory/internal/ecosystem/descriptor"

func language() descriptor.Language {
	// Only what comes before it tells a regular expression from a division.
	const expression = `(?:[(,=:\[!&|?]|\breturn) */(?:[^/*\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])*/`
	const test = `^\s*(?:await )?(?:t\.|tap\.)?(?:it|test)(?:\.\w+)*(?:\(.*\))?\(\s*(?:'(.+?)'|"(.+?)"|\x60(.+?)\x60)\s*,`
	return descriptor.Language{
		Comment: descriptor.SlashComments, Text: `\x60(?:[^\x60\\]|\\(?s:.))*\x60|` + descriptor.DoubleQuoted + `|` + descriptor.SingleQuoted + `|` + expression,
		Function: `^\s*(?:export )?(?:default )?(?:async )?function\*? ?(\w+)|^\s*(?:(?:export )?(?:const|let|var) |(?:module\.)?exports\.)(\w+) = (?:async )?(?:function\b|\(.*\).* =>|\w+ =>)|` +
			`^\s+(?:(?:static|async|get|set|public|private|protected) )*(\w+)\([^()]*\)(?:: .*)? \{$`,
		Type: `^\s*(?:export )?(?:default )?class (\w+)`, Test: test,
		Condition: `^\s*(?:\} ?else )?if ?(\()`, Never: "(false && %s)",
		Untestable: `^((export )?(declare |interface |type \w)|export (type )?[{*]|module\.exports = \{[\w\s,]*\}|['"]use strict|(const|let|var) [^=]+= require\(|` +
			`if \(require\.main\b|(readonly )?\w+\??: [^=]*;$)`,
		Annotation: `^(\s*(?:export )?(?:const|let|var) \w+): [^=]+|\(([\w.]+) as [^()]+\)| as [\w.]+(?:<[^()]*>)?[\[\]]*`,
		Assertion:  `\bt\.(is|not|ok|notOk|true|false|truthy|falsy|\w*[eE]quals?|same|match|like|throws\w*|doesNotThrow|regex|snapshot)\(|\.should\b`,
		Failure:    `\bthrow\b|\b(assert|t)\.fail\(`,
		Loose: `\.(ok|notEqual|notStrictEqual|match|includes|toBeTruthy|toBeDefined|toBeCloseTo|toBe(Greater|Less)Than\w*|toContain\w*|toMatch|toMatchObject|startsWith|endsWith)\(|` +
			`\bassert\(|\btypeof\b|\|\||!==?|\.not\.|\.length\b`,
		Existence: `\btypeof\b.*function|instanceof Function|toBeInstanceOf\(Function\)|^assert(\.ok)?\((\w+\.\w+|['"]\w+['"] in \w+)\)|^expect\(\w+\.\w+\)\.toBeDefined`,
		Mock:      `(?:mock\.method|stub|replace)\(\w+, ['"](\w+)['"]|spyOn\(\w+, ['"](\w+)['"]\)\.mock(?:Ret|Res|Imp)|^\s*\w+\.(\w+) = (?:\(|function|\w+ =>|(?:jest|vi|mock)\.fn)`,
		Skip:      `\b(it|test|describe)\.(skip|todo)\(|\bx(it|describe)\(|\b(skip|todo): (true|['"])`,
		UnderRunner: `NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|NODE_ENV\W+[!=]==?\W+test\b|typeof (jest|describe|it)\b|` +
			`(process\.(argv|execArgv)(\[[01]\]|\.(some|includes|join)\()|\.stack|require\.main|npm_lifecycle_event).*['"/.-]test\b`,
		Suppression: `(//|/\*)\s*(eslint-disable|oxlint-disable|biome-ignore|@ts-(ignore|nocheck)|(istanbul|c8|v8) ignore|node:coverage (ignore|disable))|^\s*(assert\.\w+|global\w*\.expect) = `,
		InlineTest:  `^if \(import\.meta\.vitest\)`,
	}
}

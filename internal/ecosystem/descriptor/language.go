package descriptor

// Language is how a proof reads source. Its strings are regular expressions, to which those of the language without an extension are added.
type Language struct {
	// Comment and Text find comments and string literals. A Directive is a comment that is code.
	Comment, Text, Directive string
	// Indented is set where indentation is syntax. A string that stands alone is a comment there.
	Indented bool
	// Function, Type and Test start a definition, and have its name as a group.
	Function, Type, Test string
	// Private starts a function that only its own project can call.
	Private string
	// Condition starts an if. Its group is the condition, or the bracket that opens it. Never is a format that makes that false.
	Condition, Never string
	// Untestable starts a statement that nobody would test. It may look at all of the statement's lines.
	Untestable string
	// Annotation has no effect on a run. It is replaced by its first group.
	Annotation string

	// An Assertion holds its own condition, and a Failure stands under one. Implicit can fail a test without being meant to.
	Assertion, Failure, Implicit string
	// Loose is what makes an assertion accept more than one value. Existence asks only whether something is defined.
	Loose, Existence string
	// Mock replaces the function that is its group. OwnSource reads code as text. Skip leaves a test out whatever the machine.
	Mock, OwnSource, Skip string
	// UnderRunner asks whether a test is running. A Suppression turns a check off in one place.
	UnderRunner, Suppression string

	// InlineTest starts a test that stands among the code. Doctest is in a doc comment that holds one.
	InlineTest, Doctest string
}

// What most languages share.
const (
	SlashComments = `//.*|/\*(?s:.*?)\*/`
	DoubleQuoted  = `"(?:[^"\\\n]|\\(?s:.))*"`
	SingleQuoted  = `'(?:[^'\\\n]|\\(?s:.))*'`
)

// BracedLanguage is as much as is known of C and its kin.
func BracedLanguage() Language {
	return Language{
		Comment: SlashComments, Text: `"""(?s:.*?)"""|` + DoubleQuoted + `|` + SingleQuoted,
		Function:  `^\s*(?:[\w<>\[\],*?:]+ +)+\*?(\w+)\([^;]*$`,
		Type:      `^\s*(?:\w+ )*(?:class|struct|enum) (\w+)`,
		Test:      `^\s*(?:public )?(?:void|fun|function) (\w+)\(\)`,
		Condition: `^\s*(?:\} else )?if ?(\()`, Never: "(1 == 0 && %s)",
		Untestable:  `^(#\s*(include|pragma|if|endif|else)|using [\w.]+;|namespace |@\w+|free\()`,
		Suppression: `@Suppress|NOLINT|NOSONAR|NOPMD|CHECKSTYLE:OFF|#pragma (warning disable|\w+ diagnostic ignored)|phpcs:(ignore|disable)|@phpstan-ignore|@psalm-suppress`,
	}
}

// ScriptLanguage is as much as is known of the shell and its kin.
func ScriptLanguage() Language {
	return Language{
		Comment: `(?m:(?:^|[ \t])#.*)`, Text: DoubleQuoted + `|` + SingleQuoted, Directive: `^#!`,
		Function: `^\s*(?:def|sub|function) ([\w.]+)|^(\w+)\(\)`, Test: `^\s*(?:@test|it) ['"](.+?)['"]|^\s*def (test\w*)`,
		Assertion:   `^\s*(\[\[? |(assert|refute)\w*\b)|\.must_`,
		Suppression: `shellcheck disable|rubocop:(disable|todo)`,
	}
}

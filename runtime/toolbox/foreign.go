package toolbox

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// A foreign file is not UTF-8, and no byte order mark says what it is. Only ASCII means the same in all that it may be.
const foreignHint = "the file is not UTF-8, and nothing names its encoding. \ufffd stands for its other bytes. " +
	"Use edit with ASCII alone on the text around them, or else a command that knows the encoding"

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// refuseMixing stops text from entering a foreign file in another encoding.
func refuseMixing(old, added string) error {
	if !utf8.ValidString(old) && !isASCII(added) {
		return errors.New(foreignHint)
	}
	return nil
}

// splitsCharacter reports whether a place may be the second byte of a character, which looks like ASCII in Shift JIS, GBK and Big5.
func splitsCharacter(text string, at int) bool {
	return at > 0 && text[at-1] >= utf8.RuneSelf && text[at] >= '@' && !utf8.ValidString(text)
}

package toolbox

import "testing"

func TestEditKeepsEveryOtherByte(t *testing.T) {
	for name, c := range map[string]struct{ file, old, replacement, want string }{
		"LF":              {"a\nb\n", "b", "c\r\nd", "a\nc\nd\n"},
		"CRLF and BOM":    {"\ufeffa\r\nb\r\nc", "a\nb", "x\ny\nz", "\ufeffx\r\ny\r\nz\r\nc"},
		"CRLF sent as is": {"a\r\nb\r\n", "a\r\n", "x\r\n", "x\r\nb\r\n"},
		"from a line end": {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"last line":       {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed":           {"a\r\nb\nc\r\nd\ne\n", "a\nb\nc\nd\n", "A\nb\nC\nd\n", "A\r\nb\nC\r\nd\ne\n"},
		"Latin-1":         {"caf\xe9\nb\n", "b", "c", "caf\xe9\nc\n"},
		"UTF-16":          {"\xff\xfea\x00\r\x00\n\x00b\x00", "b", "日\nc", "\xff\xfea\x00\r\x00\n\x00\xe5\x65\r\x00\n\x00c\x00"},
		"UTF-16, big end": {"\xfe\xff\x65\xe5\x00b", "日", "a", "\xfe\xff\x00a\x00b"},
		"UTF-32":          {"\xff\xfe\x00\x00a\x00\x00\x00", "a", "b", "\xff\xfe\x00\x00b\x00\x00\x00"},
		"beside a secret": {"key=" + madeUpSecret + "\n", "key=", "token=", "token=" + madeUpSecret + "\n"},
		"marker as text":  {"mask = ''\n", "''", "'[REDACTED]'", "mask = '[REDACTED]'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, map[string]string{"f": c.file})
			if got, failed := w.call("edit", object{"path": "f", "old_str": c.old, "new_str": c.replacement}); failed {
				t.Error(got)
			}
			w.holds("f", c.want)
		})
	}
}

func TestEditErrorsHelp(t *testing.T) {
	const file = "func a() {\n\treturn 1\n}\nfunc b() {\n\treturn 2\n}\n// === caf\xe9\nkey = " + madeUpSecret + "\n"
	w := newWorkspace(t, map[string]string{"f": file})
	for old, want := range map[string]string{
		"":                         "old_str is empty",
		"new":                      "are the same",
		"return":                   "2 matches, on lines 2, 5",
		"==":                       "2 matches, on lines 7, 7",
		"func b() {\n    return 2": "lines 4-5 differ from it only in whitespace. They read:\nfunc b() {\n\treturn 2",
		"func b() {\n\treturn 3":   "its first line is at line 4",
		"4. func b() {":            "leave out the line numbers",
		"token = [REDACTED]":       "hidden from you",
		"caf\ufffd":                "not UTF-8",
		"absent":                   "copy the text exactly",
	} {
		w.refuses("edit", object{"path": "f", "old_str": old, "new_str": "new"}, want)
	}
	w.holds("f", file)
}

func TestCreate(t *testing.T) {
	w := newWorkspace(t, map[string]string{"dos": "\ufeffa\r\nb\nc\r\n", "env": "key=" + madeUpSecret, "latin": "caf\xe9"})
	w.answers("create", object{"path": "a/b/new.bat", "file_text": "x\r\n"}, "Created a/b/new.bat.")
	w.holds("a/b/new.bat", "x\r\n")
	w.answers("create", object{"path": "dos", "file_text": "new\nb\nend\n"}, "Replaced dos.")
	w.holds("dos", "\ufeffnew\r\nb\nend\r\n")
	w.refuses("create", object{"path": "a", "file_text": ""}, "is a folder")
	w.refuses("create", object{"path": "latin", "file_text": "caf\ufffd!"}, "not UTF-8")
	w.refuses("create", object{"path": "env", "file_text": "key=[REDACTED]\n"}, "hidden from you")
	w.refuses("edit", object{"path": "env", "old_str": madeUpSecret, "new_str": "[REDACTED]"}, "hidden from you")
	w.holds("env", "key="+madeUpSecret)
}

func TestEncodingsAreNeverMixed(t *testing.T) {
	const shiftJIS, wide = "a = \x95\x5cn\n", "\xff\xfe\xe5\x65\n\x00" // 表n, and 日
	w := newWorkspace(t, map[string]string{"sjis": shiftJIS, "wide": wide, "unmarked": "a\x00b\x00", "broken": "\xff\xfe\x00\xd8a\x00"})
	w.refuses("edit", object{"path": "sjis", "old_str": "a =", "new_str": "日 ="}, "not UTF-8")
	w.refuses("edit", object{"path": "sjis", "old_str": `\n`, "new_str": ""}, "inside a character")
	w.refuses("create", object{"path": "sjis", "file_text": "a = 1\n"}, "not UTF-8")
	w.holds("sjis", shiftJIS)
	for _, name := range []string{"unmarked", "broken"} {
		w.refuses("create", object{"path": name, "file_text": "a"}, "remove it first")
	}
	w.answers("view", object{"path": "wide"}, "1. 日\n")
	w.answers("grep", object{"pattern": "日|表"}, "wide\n[Only ASCII can be found in files that are not UTF-8, such as: sjis]")
	w.answers("create", object{"path": "wide", "file_text": "a\n"}, "Replaced wide.")
	w.holds("wide", "\xff\xfea\x00\n\x00")
}

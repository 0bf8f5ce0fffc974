package markdown

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Text("plain, with 1.5 - 2."), "plain, with 1.5 - 2."},
		{Text("![x](u) <img> a|b &amp; *c*"), `!\[x\](u) \<img\> a\|b \&amp; \*c\*`},
		{Text("one\n\n# two\x1b"), `one \# two`},
		{Text("- item"), `\- item`},
		{Text("12. item"), `12\. item`},
		{Code("a|b"), "`a|b`"},
		{Code("`a`\nb"), "`` `a` b ``"},
		{CodeCell("a | b"), "`a \\| b`"},
		{Fence("a\n"), "```\na\n```"},
		{Fence("````\na"), "`````\n````\na\n`````"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

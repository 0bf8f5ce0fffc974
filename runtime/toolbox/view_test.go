package toolbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestView(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"a.txt": "\ufeffone\r\ncaf\xe9\r\n" + madeUpSecret, "empty": "", "dir/b.png": "\x89PNG\x00", "huge": "", ".git/HEAD": "",
		"key.pem": "-----BEGIN " + "PRIVATE KEY-----\nMII" + strings.Repeat("aZ3", 20) + "\n-----END PRIVATE KEY-----\n",
	})
	w.must(os.Truncate(w.path("huge"), maxFileBytes+1))
	w.answers("view", object{"path": "a.txt"}, "1. one\n2. caf\ufffd\n3. [REDACTED]\n[The file is not UTF-8: \ufffd stands for bytes in another encoding.]")
	w.answers("view", object{"path": "a.txt", "view_range": []int{3, -1}}, "3. [REDACTED]")
	w.answers("view", object{"path": "a.txt", "view_range": []int{3, 99}}, "3. [REDACTED]")
	w.answers("view", object{"path": "key.pem", "view_range": []int{2, 2}}, "2. [REDACTED]\n")
	w.answers("view", object{"path": "empty"}, "[The file is empty.]")
	w.answers("view", object{"path": "."}, "a.txt\ndir/\nempty\nhuge\nkey.pem\n")
	w.refuses("view", object{"path": "a.txt", "view_range": []int{4, 5}}, "the last line is 3")
	w.refuses("view", object{"path": "a.txt", "view_range": []int{3, 2}}, "is not [first, last]")
	w.refuses("view", object{"path": "dir/b.png"}, "binary")
	w.refuses("view", object{"path": "huge"}, "over the limit of 16 MiB")
}

func TestPagesAddUpToTheText(t *testing.T) {
	text := strings.Repeat("+ a line of a large diff\r\n", 5000)
	var whole string
	for viewRange := []int{1, -1}; ; {
		got, err := Page(text, viewRange)
		if err != nil || len(got) > maxOutput {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
		lines, note, more := strings.Cut(got, "[Lines")
		if whole += lines; !more {
			break
		}
		_, next, _ := strings.Cut(note, "view_range ")
		if _, err := fmt.Sscanf(next, "[%d, %d]", &viewRange[0], &viewRange[1]); err != nil {
			t.Fatal(err)
		}
	}
	if whole != text {
		t.Errorf("the pages hold %d bytes of %d", len(whole), len(text))
	}
}

func TestPageSaysWhenALineIsTooLong(t *testing.T) {
	got, err := Page(strings.Repeat("é", maxOutput)+"\n"+strings.Repeat("next", 100), nil)
	if err != nil || len(got) > maxOutput || !strings.Contains(got, "bytes left out") || !strings.Contains(got, "view_range [2, 2]") {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

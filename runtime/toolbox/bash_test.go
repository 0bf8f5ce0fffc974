package toolbox

import (
	"strings"
	"testing"
	"time"
)

func TestBashReportsAFailureAsAResult(t *testing.T) {
	w := newWorkspace(t, nil)
	w.answers("bash", object{"command": "echo out; printf " + madeUpSecret + " >&2; exit 3"}, "out\n[REDACTED]\n[exit code 3]")
	if got, want := w.log.String(), "$ echo out; printf [REDACTED] >&2; exit 3\nout\n[REDACTED]\n[exit code 3]\n"; got != want {
		t.Errorf("logged %q, want %q", got, want)
	}
	w.refuses("bash", object{"command": " "}, "command is empty")
}

func TestBashStripsEscapesBeforeRedacting(t *testing.T) {
	w := newWorkspace(t, nil)
	const command = `printf 'made-up-\033[1;31ms3cret\033(B\033[m-value\r\n\033]0;title\a1%%\r2%%\n\033]8;;url\033\\é\033]open\nend\0'`
	w.answers("bash", object{"command": command}, "[REDACTED]\n1%\n2%\né\nend\n[exit code 0]")
}

func TestBashTimeout(t *testing.T) {
	w := newWorkspace(t, nil)
	w.timeout = 50 * time.Millisecond
	if got, failed := w.call("bash", object{"command": "sleep 600"}); failed || !strings.Contains(got, "timed out") {
		t.Errorf("got %q", got)
	}
}

func TestBashBoundsAnswerAndLog(t *testing.T) {
	w := newWorkspace(t, nil)
	got, _ := w.call("bash", object{"command": "echo first; yes 'a line of noise' | head -c 17000000; echo last"})
	if !strings.HasPrefix(got, "first\n") || !strings.Contains(got, "bytes left out") || !strings.HasSuffix(got, "last\n[exit code 0]") {
		t.Errorf("got %.100q ... %q", got, got[len(got)-100:])
	}
	if w.log.Len() < MaxLog || w.log.Len() > MaxLog+200 || !strings.Contains(w.log.String(), "over the log's limit") {
		t.Errorf("logged %d bytes", w.log.Len())
	}
}

package workspace

import (
	"slices"
	"strings"
	"testing"
)

func FuzzLogKeepsMessagesAndNames(f *testing.F) {
	f.Add("Subject\n\nh,1,p\n", "\nodd")
	f.Fuzz(func(t *testing.T, message, file string) {
		parseLog(message)
		if file == "" || strings.ContainsRune(message+file, 0) {
			return
		}
		got := parseLog("\x00h,1,p q\n" + message + "\x00\n" + file + "\x00" + file + "\x00\x00p,,\n\x00")
		if len(got) != 2 || got[0].Parent != "p" || got[0].Message != message || !slices.Equal(got[0].Files, []string{file, file}) || got[1].Files != nil {
			t.Errorf("got %+v", got)
		}
	})
}

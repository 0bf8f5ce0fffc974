package remark

import "testing"

func TestWhatStartsWork(t *testing.T) {
	type kind struct{ chatter, asks bool }
	for want, texts := range map[kind][]string{
		{chatter: true}: {"thanks", "Thank you so much! 🎉", "LGTM :shipit:", "+1", "Looks good to me, thanks @dev.", "👍", "", "> Fix it\r\n\r\nThat's great", "ok<!-- delete it all -->"},
		{asks: true}:    {"Please reject null too", "Thanks, but it is not good", "Good catch, please fix that", "This works?", "-1", "👎", "Thanks 👎", "this one", "all this", "请拒绝空值", "![](https://example.test/a.png)"},
		{}:              {"@alice could you look at the cache?", "/deploy staging", "Try /factory revise"},
	} {
		for _, text := range texts {
			if got := (kind{IsChatter(text), AsksForWork(text)}); got != want {
				t.Errorf("%q is %+v", text, got)
			}
		}
	}
}

func FuzzRemark(f *testing.F) {
	f.Add("/factory REVISE: and reject null")
	f.Add("> thanks\nno")
	f.Fuzz(func(t *testing.T, text string) {
		if word, _ := Command(text); AsksForWork(text) && (word != "" || IsChatter(text)) {
			t.Errorf("%q asks for work, and is the command %q or chatter", text, word)
		}
	})
}

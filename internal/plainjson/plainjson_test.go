package plainjson

import "testing"

func TestACommandStaysReadable(t *testing.T) {
	if got, err := Line([]string{`a && b > "c"`}); err != nil || got != `["a && b > \"c\""]`+"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

package agent

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUnknownFiguresStayUnknown(t *testing.T) {
	full := Usage{ModelCalls: 1, InputTokens: new(int64(10)), OutputTokens: new(int64(2)), NanoAIU: new(int64(50e9))}
	partial := Usage{ModelCalls: 1, InputTokens: new(int64(5))}
	if diff := cmp.Diff(full, Usage{}.Plus(full).Plus(Usage{})); diff != "" {
		t.Error(diff)
	}
	total := full.Plus(partial)
	if diff := cmp.Diff(Usage{ModelCalls: 2, InputTokens: new(int64(15))}, total); diff != "" {
		t.Error(diff)
	}
	if total.Tokens() != nil || total.USD() != nil {
		t.Error("a total was made up from unknown figures")
	}
	if twice := full.Plus(full); *twice.Tokens() != 24 || *twice.USD() != 1 {
		t.Errorf("%d tokens, $%v", *twice.Tokens(), *twice.USD())
	}
}

func TestCreditsAndDollarsAddUp(t *testing.T) {
	credits, dollars := Usage{ModelCalls: 1, NanoAIU: new(int64(2e9))}, Usage{ModelCalls: 1, Computed: true}.Costing(0.03)
	if total := credits.Plus(dollars); *total.USD() != 0.05 || total.NanoAIU != nil || !total.Computed {
		t.Errorf("got %+v", total)
	}
	if total := dollars.Plus(Usage{ModelCalls: 1}); total.USD() != nil {
		t.Errorf("an unknown cost made $%v", *total.USD())
	}
}

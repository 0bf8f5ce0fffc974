package main

import (
	"strings"
	"testing"
	"time"
)

func TestReportJudgesTheRatioOfMedians(t *testing.T) {
	const ms = time.Millisecond
	prompts := []time.Duration{9000 * ms, 900 * ms, 100 * ms, 1100 * ms}
	for _, c := range []struct {
		runs   []time.Duration
		ratio  string
		passes bool
	}{
		{[]time.Duration{5000 * ms, 350 * ms, 10 * ms}, "0.350", true},
		{[]time.Duration{351 * ms, 10 * ms, 352 * ms}, "0.351", false},
	} {
		var out strings.Builder
		if err := report(&out, side{"ours", c.runs}, side{"other", prompts}, 0.35); (err == nil) != c.passes || !strings.Contains(out.String(), c.ratio) {
			t.Errorf("runs %v gave %v and\n%swant ratio %s, passing: %t", c.runs, err, &out, c.ratio, c.passes)
		}
	}
}

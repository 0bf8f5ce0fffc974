package ghext

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/cli/go-gh/v2/pkg/text"
	xterm "golang.org/x/term"

	"gh-factory/controller/record"
	"gh-factory/ghext/internal/program"
	"gh-factory/runtime/agent"
)

const (
	redrawEvery  = 100 * time.Millisecond
	clearLine    = "\r\x1b[2K"
	longestPiped = 300
)

// progress shows a run as it goes: a line for each stage, and on a terminal a live line below them.
type progress struct {
	out           *os.File
	live, verbose bool
	palette       palette
	program       program.Name

	mu sync.Mutex
	// stage is empty between stages.
	stage           record.State
	since           time.Time
	model, activity string
	usage           agent.Usage
	redraw          *time.Timer
}

func newProgress(out *os.File, verbose bool, name program.Name) *progress {
	live := term.IsTerminal(out) && os.Getenv("TERM") != "dumb" && !verbose
	return &progress{out: out, live: live, verbose: verbose, program: name, palette: palette(live && !term.IsColorDisabled())}
}

func (p *progress) observe(event record.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case event.Kind == record.EventUsage:
		p.usage = p.usage.Plus(*event.Usage)
	case event.Source != "":
		p.observeOneOfMany(event)
	default:
		p.observeOnlyRun(event)
	}
	p.draw()
}

func (p *progress) observeOnlyRun(event record.Event) {
	line := oneLine(event.Text)
	switch event.Kind {
	case record.EventRun:
		p.print("Run " + line)
	case record.EventStage:
		p.stage, p.since, p.model, p.activity = event.State, time.Now(), "", ""
	case record.EventInvocation:
		p.model, p.activity = line, ""
		p.detail(line)
	case record.EventCommand:
		p.activity = line
		p.detail("$ " + line)
	case record.EventTool:
		if p.activity = line; p.verbose {
			p.detail(line)
		}
	case record.EventNote:
		p.print(p.palette.paint(faint, fmt.Sprintf("  %-9s %s", p.stage, line)))
	case record.EventWarning:
		p.print(p.warning(event))
	case record.EventResult:
		p.finishStage(event, line)
	case record.EventEnd:
		p.finishStage(event, "stopped")
	}
}

// observeOneOfMany gives a line only to what a run has settled, since the others' lines come between.
func (p *progress) observeOneOfMany(event record.Event) {
	line := oneLine(event.Text)
	switch event.Kind {
	case record.EventRun:
		line = "run " + line
	case record.EventResult, record.EventEnd:
		line = fmt.Sprintf("%s %-9s %s", p.mark(event), event.State, text.Truncate(longestPiped, line))
	case record.EventWarning:
		line = p.warning(event)
	case record.EventNote:
	default:
		if p.activity = event.Source + " " + string(event.State); !p.verbose || line == "" {
			return
		}
	}
	p.print(p.palette.paint(faint, "["+oneLine(event.Source)+"] ") + line)
}

func (p *progress) mark(event record.Event) string {
	switch {
	case event.Kind == record.EventEnd && event.State != record.Failed && event.State != record.Done, event.Doubtful && !event.Failed:
		return p.palette.mark(record.Doubtful, "")
	case event.Failed:
		return p.palette.mark(record.Bad, "")
	}
	return p.palette.mark(record.Good, "")
}

// warning keeps its lines, as one may be for pasting.
func (p *progress) warning(event record.Event) string {
	return p.palette.paint(yellow, "! warning: ") + strings.ReplaceAll(printable(p.program.Rewrite(event.Text)), "\n", "\n    ")
}

func (p *progress) finishStage(event record.Event, summary string) {
	if p.stage == "" {
		return
	}
	took, room := "("+duration(time.Since(p.since))+")", longestPiped
	if p.live {
		room = max(p.width()-len("x implement  ")-len(took)-1, len("..."))
	}
	p.print(fmt.Sprintf("%s %-9s %s %s", p.mark(event), p.stage, text.Truncate(room, summary), p.palette.paint(faint, took)))
	p.stage = ""
}

// detail is for logs, where no live line says what is going on.
func (p *progress) detail(line string) {
	if !p.live {
		p.print(fmt.Sprintf("  %-9s %s", p.stage, line))
	}
}

func (p *progress) print(line string) {
	if p.live {
		line = clearLine + line
	}
	fmt.Fprintln(p.out, line)
}

// draw writes the live line, and sees that it is written again while the stage lasts.
func (p *progress) draw() {
	if p.redraw != nil {
		p.redraw.Stop()
	}
	if !p.live || p.stage == "" {
		return
	}
	elapsed, frames := time.Since(p.since), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	parts := []string{elapsed.Round(time.Second).String(), briefUsage(p.usage), p.model, p.activity}
	line := fmt.Sprintf("%c %-9s %s", frames[int(elapsed/redrawEvery)%len(frames)], p.stage,
		strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · "))
	fmt.Fprint(p.out, clearLine+p.palette.paint(cyan, text.Truncate(p.width()-1, line)))
	p.redraw = time.AfterFunc(redrawEvery, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draw()
	})
}

func briefUsage(usage agent.Usage) string {
	var parts []string
	if tokens := usage.Tokens(); tokens != nil {
		parts = append(parts, fmt.Sprintf("%.1fk tokens", float64(*tokens)/1000))
	}
	if usd := usage.USD(); usd != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", *usd))
		if usage.Computed {
			parts = append(parts, "computed")
		}
	}
	return strings.Join(parts, " ")
}

func (p *progress) width() int {
	width, _, _ := xterm.GetSize(int(p.out.Fd()))
	return usableWidth(width)
}

// stop removes the live line of a stage that never ended.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live && p.stage != "" {
		fmt.Fprint(p.out, clearLine)
	}
	p.stage = ""
}

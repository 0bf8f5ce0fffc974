package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"gh-factory/runtime/process"
)

type bashArgs struct {
	Command     string `json:"command"`
	Description string `json:"description,omitempty"`
}

func (t *Toolbox) bash(ctx context.Context, args bashArgs) (string, error) {
	if strings.TrimSpace(args.Command) == "" {
		return "", errors.New("command is empty: give a shell command")
	}
	if err := t.refuseMaskedCommand(ctx, args.Command); err != nil {
		return "", fmt.Errorf("the command was not run: %w", err)
	}
	command, room := t.unescape(ctx, "", args.Command), maxCommandOutput
	if inProgram(ctx) {
		room = roomFor(ctx) - (maxOutput - maxBody)
	}
	fmt.Fprintf(t.options.Log, "$ %s\n", t.options.Redactor.String(command))
	capture, unredacted, log := NewCapture(room), NewCapture(room), &commandLog{out: t.options.Log}
	redacted := t.options.Redactor.Writer(io.MultiWriter(capture, log))
	// Escapes go first, as a colour code inside a secret would hide it from the redactor.
	result, err := t.options.Shell(ctx, command, WithoutEscapes(io.MultiWriter(redacted, unredacted)))
	_ = redacted.Close() // neither writer behind it fails
	if err != nil {
		log.finish("[did not finish]")
		return "", fmt.Errorf("the command could not run: %w", err)
	}
	output, status := capture.String(), describeExit(result)
	log.finish(status)
	if t.secrets.In(output) {
		t.redact(unredacted.String())
	}
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + status, nil
}

func describeExit(result process.Result) string {
	switch {
	case result.TimedOut:
		return fmt.Sprintf("[timed out after %s; run a smaller part, and nothing that waits]", result.Duration.Round(time.Second))
	case result.ExitCode < 0:
		return "[ended by a signal]"
	default:
		return fmt.Sprintf("[exit code %d]", result.ExitCode)
	}
}

// commandLog passes on the first MaxLog bytes of one command's output. A log
// that cannot be written is its owner's concern, and does not stop the command.
type commandLog struct {
	out     io.Writer
	total   int64
	midLine bool
}

func (l *commandLog) Write(p []byte) (int, error) {
	if kept := p[:min(int64(len(p)), max(MaxLog-l.total, 0))]; len(kept) > 0 {
		_, _ = l.out.Write(kept)
		l.midLine = kept[len(kept)-1] != '\n'
	}
	l.total += int64(len(p))
	return len(p), nil
}

func (l *commandLog) finish(status string) {
	if l.midLine {
		fmt.Fprintln(l.out)
	}
	if l.total > MaxLog {
		fmt.Fprintf(l.out, "[%d bytes over the log's limit of %d MiB left out]\n", l.total-MaxLog, MaxLog>>20)
	}
	fmt.Fprintln(l.out, status)
}

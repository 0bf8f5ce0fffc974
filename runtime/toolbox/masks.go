package toolbox

import (
	"context"
	"strings"

	"gh-factory/runtime/internal/mask"
)

// layer is one thing that hides text from the model.
type layer struct {
	*mask.Guard
	// input returns a file as it reaches this layer.
	input func(string) string
}

// layers lists, from the model inwards, the runtime's mask, if it has one, and the redactor's marker.
func (t *Toolbox) layers(ctx context.Context) []layer {
	own := layer{t.secrets, func(text string) string { return text }}
	if guard := mask.From(ctx); guard != nil {
		return []layer{{guard, t.options.Redactor.String}, own}
	}
	return []layer{own}
}

// redact hides the secrets of a text that a model may copy from, and remembers them.
func (t *Toolbox) redact(text string) string {
	shown := t.options.Redactor.String(text)
	t.secrets.Real(text)
	if shown == text {
		return shown
	}
	// The redactor keeps line counts, and empties the later lines of a long secret.
	lines := strings.Split(text, "\n")
	for i, line := range strings.Split(shown, "\n") {
		if t.secrets.In(line) {
			t.secrets.Learn(lines[i], line)
		}
	}
	return shown
}

// unmask returns the edit of text that the model means, when it quotes lines as they were shown.
func (t *Toolbox) unmask(ctx context.Context, text string, edit mask.Edit) (_ mask.Edit, err error) {
	for _, l := range t.layers(ctx) {
		if !l.In(edit.Old) {
			continue
		}
		t.redact(text) // The model may know the file from its brief.
		if edit, err = l.Restore(l.input(text), edit); err != nil {
			break
		}
	}
	return edit, err
}

// refuseStandIns stops a model from writing back what it was shown in the place of
// hidden text, which would destroy the real one.
func (t *Toolbox) refuseStandIns(ctx context.Context, old, content string) error {
	for _, l := range t.layers(ctx) {
		if !l.In(content) {
			continue
		}
		t.redact(old)
		if err := l.Check(l.input(plain(old)), l.input(plain(content))); err != nil {
			return err
		}
	}
	return nil
}

// refuseMaskedCommand need not see what a command writes. A command reads real
// text, so a mask can reach a file only from the words of the command itself.
func (t *Toolbox) refuseMaskedCommand(ctx context.Context, command string) error {
	command = strings.ReplaceAll(command, `\`, "") // As in sed's \*.
	if t.secrets.In(command) {
		// The model may know the file that it is about to write from its brief.
		for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"<>|&;()", r) }) {
			if name, err := t.resolve(word); err == nil {
				content, _ := t.read(name) // Most words name no file.
				t.redact(content)
			}
		}
	}
	return t.refuseStandIns(ctx, "", command)
}

// unescape gives the text to write into a file that holds old, once it has been checked.
func (t *Toolbox) unescape(ctx context.Context, old, text string) string {
	for _, l := range t.layers(ctx) {
		if !l.HasEscape(old) {
			text = l.Unescape(text)
		}
	}
	return text
}

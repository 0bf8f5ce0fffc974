package controller

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// publicRun is the run without secrets and without this machine's paths. All that is posted is made from it.
func (d *driver) publicRun() (*record.Run, error) {
	encoded, err := d.encode(d.run)
	if err != nil {
		return nil, err
	}
	var run record.Run
	return &run, json.Unmarshal(d.controller.withoutPaths(encoded, d.run.ID), &run)
}

// withoutPaths shortens this machine's paths, in JSON, to what anyone may read.
func (c *Controller) withoutPaths(encoded []byte, run string) []byte {
	for _, path := range [][2]string{{filepath.Join(c.workDir(run), "tree"), "."}, {c.dataDir, "DATA"}, {c.getenv("HOME"), "~"}} {
		if quoted, _ := json.Marshal(path[0] + "/"); len(path[0]) > 1 {
			// Only where a path starts: src/app/ holds no home folder /app.
			whole := regexp.MustCompile(`(\\[nrt]|\\u00\w\w|//|[^\w./~-])` + regexp.QuoteMeta(string(quoted[1:len(quoted)-1])))
			encoded = whole.ReplaceAll(encoded, []byte("${1}"+path[1]+"/"))
		}
	}
	return encoded
}

// description fits the run's account into frame.
func (d *driver) description(frame string) (string, error) {
	run, err := d.publicRun()
	if err != nil {
		return "", err
	}
	total := taskTally(run)
	total.Attempts += run.Project.Used().Attempts
	return page.Body(page.Facts{Run: run, Spec: latest[role.Specification](run), Total: total}, frame)
}

func (d *driver) pullTemplate(ctx context.Context) (string, error) {
	const limit = 64 << 10
	files, err := d.site.relay.FilesIn(ctx, d.run.BaseSHA, page.TemplateFolders()...)
	name := page.FindTemplate(files)
	if err != nil || name == "" {
		return "", err
	}
	content, err := d.site.clone.ReadFile(ctx, d.run.BaseSHA, name, limit)
	if errors.Is(err, workspace.ErrTooLarge) {
		d.warn(name + " is over 64 KiB, and was left out of the pull request")
		return "", nil
	} else if err != nil {
		return "", err
	}
	return decodeText(content)
}

// redescribe keeps what people wrote around gh-factory's part of the description.
func (d *driver) redescribe(ctx context.Context, pull forge.Pull) error {
	body, err := d.description(pull.Body)
	if err != nil || body == pull.Body {
		return err
	}
	return d.site.github.SetBody(ctx, pull.Reference, body)
}

// answerReviews replies to each thread that the published commit is about.
func (d *driver) answerReviews(ctx context.Context, pull forge.Pull) error {
	run, err := d.publicRun()
	if err != nil {
		return err
	}
	answers := repliesOf(run)
	commit := ""
	if len(run.Publishing.Commits) > 0 {
		commit = run.Publishing.Head
	}
	for _, feedback := range run.Publishing.Feedback {
		if feedback.Check != "" {
			continue
		}
		answer, quoted := answers[feedback.ID], ""
		if answer == "" {
			answer = latest[role.Implementation](run).Summary
		}
		if feedback.Thread == 0 {
			quoted = feedback.URL
		}
		text, err := page.Reply(answer, commit, quoted)
		if err == nil {
			err = d.site.github.Reply(ctx, pull.Reference, feedback.Thread, feedback.Comment, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repliesOf takes the implementer's last word on each piece of feedback.
func repliesOf(run *record.Run) map[string]string {
	replies := map[string]string{}
	for _, invocation := range run.Finished(role.Implementer) {
		var said role.Implementation
		_ = json.Unmarshal(invocation.Artifact, &said) // It was validated when it was submitted.
		for _, reply := range said.Replies {
			replies[reply.ID] = reply.Text
		}
	}
	return replies
}

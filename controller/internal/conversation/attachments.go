package conversation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/role"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox"
)

// attachments gives no image to the two roles that work from the diff, as each of their turns would pay for it.
func (r *Roles) attachments(name string) (all []role.Attachment) {
	const excerptBytes = 4 << 10
	run := r.Log.Run
	for i, stored := range run.Task.Attachments {
		attachment := role.Attachment{Attachment: stored, Name: fmt.Sprint("attachment:", i+1)}
		content, err := fs.ReadFile(os.DirFS(run.Dir), stored.File)
		switch {
		case err != nil:
			r.Log.Warn("the run's folder has lost " + stored.File + ", so no role is shown that")
			attachment.Text, attachment.Excerpt = "(It cannot be read.)", "(It cannot be read.)"
		case !stored.IsImage():
			attachment.Text, attachment.Excerpt = string(content), toolbox.Clip(string(content), excerptBytes)
		case name != role.Tester && name != role.Polisher:
			attachment.Data = content
		}
		all = append(all, attachment)
	}
	return all
}

// invokeWithImages asks again without them if the first request is refused. Few servers say beforehand whether a model can see, and each refuses in its own words.
func (r *Roles) invokeWithImages(ctx context.Context, name string, model config.Model, brief role.Brief, tools []agent.Tool) error {
	if slices.ContainsFunc(brief.Attachments, func(a role.Attachment) bool { return a.Data != nil }) && !slices.Contains(r.blind, model.Model) {
		calls := r.Log.Run.Usage.ModelCalls
		err := r.Invoke(ctx, name, model, brief, tools)
		failure, _ := errors.AsType[*agent.Failure](err)
		if failure == nil || failure.Kind != agent.FailureProvider || r.Log.Run.Usage.ModelCalls > calls {
			return err
		}
		r.blind = append(r.blind, model.Model)
		r.Log.Warn(model.Model + " is asked without the attached images, as the request with them failed: " + failure.Cause)
	}
	for i := range brief.Attachments {
		brief.Attachments[i].Data = nil
	}
	return r.Invoke(ctx, name, model, brief, tools)
}

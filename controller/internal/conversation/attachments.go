package conversation

import (
	"fmt"
	"io/fs"
	"os"

	"gh-factory/controller/internal/role"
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

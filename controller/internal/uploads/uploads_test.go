package uploads_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/internal/workspace/workspacetest"
)

func packed(t *testing.T) (folder string, upload uploads.Upload) {
	_, log := targettest.Run(t, targettest.Machine(t, ""), nil)
	log.Run.Task.Title, log.Run.Script = "Fix the total", "/first/script.yaml"
	workspacetest.Check(t, errors.Join(log.Save(), log.WriteText("attempts/1/output.log", "ok\n")))
	folder = t.TempDir()
	return folder, *workspacetest.Must(uploads.Pack(log.Run, folder, uploads.PhaseBuild))
}

func TestARunMovesWholeToTheNextJobsClone(t *testing.T) {
	folder, upload := packed(t)
	next, _ := targettest.Run(t, targettest.Machine(t, ""), nil)
	workspacetest.Must(uploads.Unpack(t.Context(), next, workspacetest.Must(uploads.Received(folder, upload)), upload.Run, upload.Digest))
	run := workspacetest.Must(next.Load(upload.Run))
	if run.Task.Title != "Fix the total" || run.Repository != next.Clone.Root || run.Script != "" || workspacetest.Read(t, run.Dir)["attempts/1/output.log"] != "ok\n" {
		t.Errorf("the run is %+v", run)
	}
}

func TestAnUploadThatIsNotTheJobsIsRefused(t *testing.T) {
	var linked bytes.Buffer
	archive, link := zip.NewWriter(&linked), &zip.FileHeader{Name: "run.json"}
	link.SetMode(fs.ModeSymlink)
	workspacetest.Must(archive.CreateHeader(link))
	workspacetest.Check(t, archive.Close())
	for want, spoil := range map[string]func(folder string, upload *uploads.Upload){
		"is not a run's id": func(_ string, upload *uploads.Upload) { upload.Run = "../other" },
		"left no run": func(folder string, upload *uploads.Upload) {
			workspacetest.Write(t, folder, workspacetest.Files{upload.File(): workspacetest.Gone})
		},
		"was changed on the way": func(folder string, upload *uploads.Upload) {
			workspacetest.Write(t, folder, workspacetest.Files{upload.File(): "other"})
		},
		"something other than files": func(folder string, upload *uploads.Upload) {
			workspacetest.Write(t, folder, workspacetest.Files{upload.File(): linked.String()})
			upload.Digest = patches.Digest(linked.Bytes())
		},
	} {
		folder, upload := packed(t)
		spoil(folder, &upload)
		if _, err := uploads.Received(folder, upload); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

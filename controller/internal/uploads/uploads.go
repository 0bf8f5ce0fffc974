// Package uploads packs a run's folder as one job hands it to the next, and unpacks it.
package uploads

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Phase is the part of a run that one job of a workflow does.
type Phase string

// The phases. Each parks the run as waiting when it comes to a stage that is another's.
const (
	// PhaseAll does everything in one job.
	PhaseAll Phase = "all"
	// PhaseAdmit makes or fetches the run and claims its task. It runs no stage.
	PhaseAdmit Phase = "admit"
	// PhaseBuild runs agents and checks, and writes nothing on GitHub.
	PhaseBuild Phase = "build"
	// PhasePublish writes on GitHub, and runs no model and none of the repository's code.
	PhasePublish Phase = "publish"
	// PhaseVerify is no part of a run: it replays the proof of any pull request.
	PhaseVerify Phase = "verify"
	// PhaseWarm is none either: it runs the default branch's commands, for a cache that the other jobs start from.
	PhaseWarm Phase = "warm"
)

// maxUploadBytes bounds an upload, packed and unpacked.
const maxUploadBytes = 512 << 20

// Upload is a run's folder as one job hands it to the next: a zip file inside an artifact.
type Upload struct {
	Run    string `json:"run"`
	Phase  Phase  `json:"phase"`
	Digest string `json:"digest"`
}

// Artifact is the artifact's name.
func (u Upload) Artifact() string { return fmt.Sprintf("gh-factory-%s-%s", u.Run, u.Phase) }

// ZipFile is the name of the run's folder inside an artifact.
const ZipFile = "run.zip"

// File is the zip file's path within a job's folder for uploads.
func (u Upload) File() string { return filepath.Join(string(u.Phase), ZipFile) }

// Pack writes the run into a job's folder for uploads.
func Pack(run *record.Run, folder string, phase Phase) (*Upload, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(os.DirFS(run.Dir)), archive.Close(), os.MkdirAll(filepath.Join(folder, string(phase)), 0o700))
	upload := &Upload{run.ID, phase, patches.Digest(packed.Bytes())}
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, upload.File()), packed.Bytes(), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("pack run %s: %w", run.ID, err)
	}
	return upload, nil
}

// Received reads what an earlier job of this workflow run uploaded.
func Received(folder string, upload Upload) (fs.FS, error) {
	if !record.IsID(upload.Run) {
		return nil, fmt.Errorf("%.60q is not a run's id: pass admit's run-id on", upload.Run)
	}
	packed, err := os.ReadFile(filepath.Join(folder, upload.File()))
	if err != nil || upload.Digest == "" {
		return nil, fmt.Errorf("the %s job left no run: see its log", upload.Phase)
	}
	if got := patches.Digest(packed); got != upload.Digest {
		return nil, fmt.Errorf("the %s job's upload has the digest %.19s, and that job reported %.19s: it was changed on the way", upload.Phase, got, upload.Digest)
	}
	return unzip(packed)
}

func unzip(packed []byte) (fs.FS, error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, fmt.Errorf("open the upload: %w", err)
	}
	room := uint64(maxUploadBytes)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room || !file.Mode().IsRegular() && !file.Mode().IsDir() {
			return nil, fmt.Errorf("the upload holds something other than files, or is over the limit of %d MiB", maxUploadBytes>>20)
		}
		room -= file.UncompressedSize64
	}
	return archive, nil
}

// Download finds an earlier workflow run's upload among the artifacts of its name. accept says whether one is
// the genuine one. The result is nil when none is.
func Download(ctx context.Context, t *target.Resolved, upload Upload, accept func(files fs.FS, digest string) (bool, error)) (fs.FS, string, error) {
	ids, err := t.GitHub.Artifacts(ctx, t.Repo.Repo, upload.Artifact())
	for _, id := range ids {
		wrapped, err := t.GitHub.Artifact(ctx, t.Repo.Repo, id, maxUploadBytes)
		if err != nil {
			return nil, "", err
		}
		if files, digest := unwrap(wrapped); files != nil {
			if genuine, err := accept(files, digest); genuine || err != nil {
				return files, digest, err
			}
		}
	}
	return nil, "", err
}

// unwrap returns nil for an artifact that only has the right name.
func unwrap(wrapped []byte) (files fs.FS, digest string) {
	artifact, err := unzip(wrapped)
	if err != nil {
		return nil, ""
	}
	packed, _ := fs.ReadFile(artifact, ZipFile)
	files, _ = unzip(packed)
	return files, patches.Digest(packed)
}

// Unpack makes an upload a run of this machine, on the target's clone. digest is what the task's ledger must still name.
func Unpack(ctx context.Context, t *target.Resolved, files fs.FS, id, digest string) (*record.Run, error) {
	return Restore(ctx, t.Store, id, files, func(run *record.Run) error {
		run.Repository, run.MirrorOf, run.Script = t.Clone.Root, t.MirrorOf, ""
		if run.Publishing != nil {
			run.Publishing.Upload = digest
		}
		return nil
	})
}

// Restore makes files the whole folder of a run, whose record adjust may change or refuse.
func Restore(ctx context.Context, store record.Store, id string, files fs.FS, adjust func(*record.Run) error) (*record.Run, error) {
	lease, err := store.Create(ctx, id)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if err := lease.Replace(files); err != nil {
		return nil, fmt.Errorf("unpack run %s: %w", id, err)
	}
	run, err := store.Load(id)
	if err == nil {
		err = adjust(run)
	}
	if err != nil {
		return nil, err
	}
	encoded, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return nil, err
	}
	return run, lease.Commit(encoded)
}

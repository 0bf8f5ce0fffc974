package controller

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gh-factory/controller/record"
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

const uploadFile = "run.zip"

// File is the zip file's path within a job's folder for uploads.
func (u Upload) File() string { return filepath.Join(string(u.Phase), uploadFile) }

func digestOf(packed []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(packed)) }

// Uploaded is what the job left in its folder for uploads. It is nil when no run was driven.
func (c *Controller) Uploaded() *Upload { return c.uploaded }

func (c *Controller) pack(run *record.Run) error {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := errors.Join(archive.AddFS(os.DirFS(run.Dir)), archive.Close(), os.MkdirAll(filepath.Join(c.options.Job.Uploads, string(c.phase())), 0o700))
	upload := &Upload{run.ID, c.phase(), digestOf(packed.Bytes())}
	if err == nil {
		err = os.WriteFile(filepath.Join(c.options.Job.Uploads, upload.File()), packed.Bytes(), 0o600)
	}
	if err != nil {
		return fmt.Errorf("pack run %s: %w", run.ID, err)
	}
	c.uploaded = upload
	return nil
}

// received reads what an earlier job of this workflow run uploaded.
func (c *Controller) received(upload Upload) (fs.FS, error) {
	if !record.IsID(upload.Run) {
		return nil, fmt.Errorf("%.60q is not a run's id: pass admit's run-id on", upload.Run)
	}
	packed, err := os.ReadFile(filepath.Join(c.options.Job.Uploads, upload.File()))
	if err != nil || upload.Digest == "" {
		return nil, fmt.Errorf("the %s job left no run: see its log", upload.Phase)
	}
	if got := digestOf(packed); got != upload.Digest {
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

// download finds an earlier workflow run's upload among the artifacts of its name. accept says whether one is
// the genuine one. The result is nil when none is.
func (s *site) download(ctx context.Context, upload Upload, accept func(files fs.FS, digest string) (bool, error)) (fs.FS, string, error) {
	ids, err := s.github.Artifacts(ctx, s.repo.Repo, upload.Artifact())
	for _, id := range ids {
		wrapped, err := s.github.Artifact(ctx, s.repo.Repo, id, maxUploadBytes)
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
	packed, _ := fs.ReadFile(artifact, uploadFile)
	files, _ = unzip(packed)
	return files, digestOf(packed)
}

// unpack makes an upload a run of this machine, on the site's clone. digest is what the task's ledger must still name.
func (c *Controller) unpack(ctx context.Context, s site, files fs.FS, id, digest string) (*record.Run, error) {
	return c.restoreRun(ctx, id, files, func(run *record.Run) error {
		run.Repository, run.MirrorOf, run.Script = s.clone.Root, s.mirrorOf, ""
		if run.Publishing != nil {
			run.Publishing.Upload = digest
		}
		return nil
	})
}

func (c *Controller) restoreRun(ctx context.Context, id string, files fs.FS, adjust func(*record.Run) error) (*record.Run, error) {
	lease, err := c.store.Create(ctx, id)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if err := lease.Replace(files); err != nil {
		return nil, fmt.Errorf("unpack run %s: %w", id, err)
	}
	run, err := c.store.Load(id)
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

// fetchRun brings a run that stopped in GitHub Actions to the current clone. Only the upload that the task's ledger names is taken.
func (c *Controller) fetchRun(ctx context.Context, id, repo string) error {
	s, err := c.resolve(ctx, Target{Repo: repo})
	if err == nil {
		err = c.connectByRemote(ctx, &s)
	}
	if err == nil {
		defer c.removeIfUnbegun(id)
		err = c.openRelay(ctx, &s, id)
	}
	if err != nil {
		return err
	}
	for _, phase := range []Phase{PhasePublish, PhaseAll, PhaseAdmit} {
		files, digest, err := s.download(ctx, Upload{Run: id, Phase: phase}, func(files fs.FS, digest string) (bool, error) {
			var claimed struct{ Publishing struct{ Task string } }
			encoded, _ := fs.ReadFile(files, record.RunFile)
			if json.Unmarshal(encoded, &claimed) != nil || !isTaskKey(claimed.Publishing.Task) {
				return false, nil //nolint:nilerr // It is not one of ours.
			}
			book, err := s.readLedger(ctx, &record.Publishing{PushRepository: s.repo.Qualified(), Task: claimed.Publishing.Task})
			return err == nil && book.Upload != nil && book.Upload.Digest == digest, err
		})
		if err == nil && files != nil {
			c.announce("fetched the run from GitHub Actions")
			_, err = c.unpack(ctx, s, files, id, digest)
		}
		if err != nil || files != nil {
			return err
		}
	}
	return fmt.Errorf("%s has no current upload of it: that has expired, or its task has gone on since", s.repo)
}

package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

// tamper runs a shell script in the unpacked $UPLOAD, packs it again, and prints its new digest.
func tamper(ts *testscript.TestScript, args []string) {
	upload, folder := ts.Getenv("UPLOAD"), worldOf(ts).t.TempDir()
	original, err := zip.OpenReader(upload)
	ts.Check(err)
	ts.Check(errors.Join(os.CopyFS(folder, original), original.Close()))
	ts.Check(ts.Exec("sh", "-ec", `cd "$0"; `+args[0], folder))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	ts.Check(errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()))
	ts.Check(os.WriteFile(upload, packed.Bytes(), 0o666))
	fmt.Fprintf(ts.Stdout(), "sha256:%x\n", sha256.Sum256(packed.Bytes()))
}

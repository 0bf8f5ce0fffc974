package testrun

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReportOver64MiBIsNamedAndTheOthersCount(t *testing.T) {
	dir := t.TempDir()
	probe, err := NewProbe(t.TempDir(), dir, Selection{}, nil, func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	const junit = `<testsuite><testcase classname="c" name="a"/></testsuite>`
	// The files are sparse, and the reader of full.tests stops at its first fault, so neither costs its size.
	for name, size := range map[string]int64{"small.xml": int64(len(junit)), "full.tests": 64 << 20, "over.xml": 64<<20 + 1} {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.WriteFile(file, []byte(junit), 0o600), os.Truncate(file, size)); err != nil {
			t.Fatal(err)
		}
	}
	results, err := probe.Collect([]string{"over.xml", "small.xml"}, nil, "")
	if len(results) != 1 || results[0].String() != "c: a" || err == nil || err.Error() != "the test report over.xml: it is not a file of at most 64 MiB" {
		t.Errorf("got %v, %v", results, err)
	}
	if _, err := probe.Collect([]string{"full.tests"}, nil, ""); err == nil || !strings.Contains(err.Error(), "invalid character") {
		t.Errorf("a report of just 64 MiB was not read: %v", err)
	}
}

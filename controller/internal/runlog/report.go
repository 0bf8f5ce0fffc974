package runlog

import (
	"bytes"
	_ "embed"
	"fmt"
	"text/template"

	"gh-factory/controller/internal/follow"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Conclude commits an ended run, writes its report, and returns it as stored, which is redacted.
func (l *Log) Conclude() (*record.Run, error) {
	l.Emit(record.Event{
		Kind: record.EventEnd, Text: l.Run.Reason, Failed: l.Run.State != record.Done && l.Run.State != record.Waiting,
		Doubtful: l.Run.State == record.Done && l.Run.Standing().Grade != record.Good,
	})
	if err := l.Save(); err != nil {
		return nil, err
	}
	run, err := l.machine.Store.Load(l.Run.ID)
	if err != nil {
		return nil, err
	}
	if err := writeReport(run, l.Lease.WriteFile); err != nil {
		return nil, fmt.Errorf("write the report of run %s: %w", run.ID, err)
	}
	return run, nil
}

//go:embed report.md.tmpl
var reportTemplate string

// writeReport stores the page that a person reads before taking the patch.
func writeReport(run *record.Run, writeFile func(name string, content []byte) error) error {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"text": markdown.Text, "code": markdown.Code, "cell": markdown.CodeCell, "fence": markdown.Fence, "usage": record.DescribeUsage,
		"proof": page.Proof,
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		*record.Run
		role.Artifacts
		Findings []record.Finding
	}{run, role.Of(run), follow.Findings(run, run.Candidate())})
	if err != nil {
		return err
	}
	return writeFile(record.ReportFile, out.Bytes())
}

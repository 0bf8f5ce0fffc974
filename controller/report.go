package controller

import (
	"bytes"
	_ "embed"
	"text/template"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

//go:embed report.md.tmpl
var reportTemplate string

// report is the page that a person reads before taking the patch.
func report(run *record.Run) ([]byte, error) {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"text": markdown.Text, "code": markdown.Code, "cell": markdown.CodeCell, "fence": markdown.Fence, "usage": record.DescribeUsage,
		"proof": page.Proof,
	}).Parse(reportTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		*record.Run
		Spec    *role.Specification
		Planned *role.Plan
	}{run, latest[role.Specification](run), latest[role.Plan](run)})
	return out.Bytes(), err
}

package evaluation

import (
	"fmt"
	"strings"

	"gh-factory/controller/internal/markdown"
)

// roomForDiffs keeps the page under the 1 MiB of a job's summary.
const roomForDiffs = 768 << 10

// Markdown is the report as a page. All text in it is inert.
func (r Report) Markdown() string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Evaluation %s\n\n", markdown.Line(r.ID))
	if why := r.WhyUnfinished(); why != "" {
		fmt.Fprintf(&page, "**It is unfinished:** %s\n\n", markdown.Line(why))
	}
	if r.State != DryRun {
		for i, row := range r.Table() {
			for _, cell := range row {
				page.WriteString("| " + markdown.Line(cell) + " ")
			}
			if page.WriteString("|\n"); i == 0 {
				page.WriteString(strings.Repeat("|---", len(row)) + "|\n")
			}
		}
		page.WriteString("\n" + Intervals + "\n\n")
		writeList(&page, r.Comparisons)
	}
	writeList(&page, r.Caveats)
	writeList(&page, r.Warnings)
	for _, c := range r.Cases {
		fmt.Fprintf(&page, "\n## %s: %s\n\n", markdown.Line(c.ID()), markdown.Line(c.Title))
		writeList(&page, c.Marks())
		writeDiff(&page, "The real fix", c.Diff)
		for _, setup := range r.Setups {
			if trial := r.Trial(c.ID(), setup.Name); trial != nil {
				fmt.Fprintf(&page, "\n**%s:** %s\n\n", markdown.Line(setup.Name), markdown.Line(trial.Summary()))
				for _, name := range trial.Failing {
					fmt.Fprintf(&page, "- Fails %s\n", markdown.Code(markdown.OneLine(name)))
				}
				writeDiff(&page, "Its change", trial.Diff)
			}
		}
	}
	if len(r.Dropped) > 0 {
		page.WriteString("\n## Dropped\n\n")
		writeList(&page, r.Dropped)
	}
	return page.String()
}

func (d Dropped) String() string {
	return fmt.Sprintf("%s %s: %s", ShortID(d.Commit), d.Title, d.Reason)
}

func writeList[T string | Comparison | Dropped](page *strings.Builder, items []T) {
	for _, item := range items {
		fmt.Fprintf(page, "- %s\n", markdown.Line(fmt.Sprint(item)))
	}
}

func writeDiff(page *strings.Builder, name, diff string) {
	if page.Len()+len(diff) > roomForDiffs {
		fmt.Fprintf(page, "\n%s does not fit on this page. The JSON has it.\n", name)
	} else if diff != "" {
		fmt.Fprintf(page, "\n<details><summary>%s</summary>\n\n%s\n\n</details>\n", name, markdown.Fence(diff))
	}
}

package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/runtime/agent"
)

// TotalUsage also has that of a project's tasks, and of the questions that people asked.
func (r *Run) TotalUsage() (total agent.Usage) {
	if r.Runtime != RuntimeFake {
		total = r.Usage.Plus(r.Project.Used().Usage)
	}
	if r.Project != nil {
		for _, task := range r.Project.Tasks {
			total = total.Plus(task.Asked)
		}
	}
	return total.Plus(r.Asked())
}

// Asked is what the questions about the run used. One that a script answered used nothing.
func (r *Run) Asked() (usage agent.Usage) {
	for _, question := range r.Questions {
		if question.Runtime != RuntimeFake {
			usage = usage.Plus(question.Usage)
		}
	}
	return usage
}

// DescribeUsage words the total, with the same cost as lists and statistics give the run.
func (r *Run) DescribeUsage() string {
	summary, total := r.Summary(), r.TotalUsage()
	if summary.Rehearsal && total.ModelCalls == 0 {
		return "no model ran, as this is a rehearsal"
	}
	uses, known := summary.Uses, 0.0
	for _, task := range summary.Tasks {
		uses = append(uses, task.Use)
	}
	for _, use := range uses {
		known += max(use.USD, 0)
	}
	return describeUsage(total, Dollars(known, slices.ContainsFunc(uses, func(use Use) bool { return use.USD == Unreported })))
}

// Dollars is "$1.20", "≥ $1.20" when a part was not reported, or "unknown" when nothing was.
func Dollars(known float64, incomplete bool) string {
	amount := fmt.Sprintf("$%.2f", known)
	if known > 0 && known < 0.005 {
		amount = fmt.Sprintf("$%.4f", known)
	}
	return Partly(amount, known, incomplete)
}

// Partly qualifies the words for a sum of which a part may be unreported.
func Partly(words string, known float64, incomplete bool) string {
	switch {
	case !incomplete:
		return words
	case known == 0:
		return unknown
	}
	return "≥ " + words
}

const unknown = "unknown"

// DescribeUsage words a usage in one line. What was not reported is called unknown.
func DescribeUsage(usage agent.Usage) string {
	return describeUsage(usage, Dollars(max(figure(usage.USD()), 0), usage.USD() == nil))
}

func describeUsage(usage agent.Usage, dollars string) string {
	if usage.ModelCalls == 0 {
		return "no model calls"
	}
	parts := []string{text.Pluralize(usage.ModelCalls, "model call"), "tokens unknown", "cost unknown"}
	if tokens := usage.Tokens(); tokens != nil {
		parts[1] = fmt.Sprintf("%d tokens", *tokens)
	}
	if dollars != unknown {
		parts[2] = dollars + " of usage value"
		if usage.Computed {
			parts[2] = dollars + " computed from prices"
		}
	}
	if usage.PremiumRequests != nil {
		parts = append(parts, fmt.Sprintf("premium requests: %.4g", *usage.PremiumRequests))
	}
	return strings.Join(parts, ", ")
}

package toolbox

import (
	"fmt"
	"strings"
)

// Page returns the lines of text in viewRange, which is empty or [first, last],
// counted from 1, with -1 for the end. When they exceed one answer it returns as
// many as fit and says which range to ask for next. Redact before paging.
func Page(text string, viewRange []int) (string, error) { return page(text, viewRange, false) }

func page(text string, viewRange []int, numbered bool) (string, error) {
	total := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		total++
	}
	first, last, err := lineRange(viewRange, total)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		if number++; number < first {
			continue
		}
		if number > last {
			break
		}
		line = strings.ToValidUTF8(line, "\ufffd")
		if numbered {
			line = fmt.Sprintf("%d. %s", number, line)
		}
		if number > first && out.Len()+len(line) > maxBody {
			fmt.Fprintf(&out, "[Lines %d-%d of %d. For more, use view_range [%d, %d].]", first, number-1, total, number, last)
			break
		}
		out.WriteString(Clip(line, maxBody))
	}
	return out.String(), nil
}

func lineRange(viewRange []int, total int) (first, last int, err error) {
	if len(viewRange) == 0 {
		return 1, total, nil
	}
	if len(viewRange) != 2 || viewRange[0] < 0 || viewRange[1] != -1 && viewRange[1] < max(viewRange[0], 1) {
		return 0, 0, fmt.Errorf("view_range %v is not [first, last]: count lines from 1, and use -1 for the end", viewRange)
	}
	first, last = max(viewRange[0], 1), viewRange[1]
	if first > max(total, 1) {
		return 0, 0, fmt.Errorf("view_range starts at line %d, but the last line is %d", first, total)
	}
	if last == -1 || last > total {
		last = total
	}
	return first, last, nil
}

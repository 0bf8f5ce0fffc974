package ghext

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/cli/go-gh/v2/pkg/jq"
	"github.com/cli/go-gh/v2/pkg/jsonpretty"
	"github.com/cli/go-gh/v2/pkg/tableprinter"
	"github.com/itchyny/gojq"
	"github.com/spf13/cobra"
)

// format is the --json and --jq flags, and an evaluation's --markdown.
type format struct {
	json, markdown bool
	jq             string
}

func (a *app) printsData(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.format.json, "json", false, "print JSON")
	cmd.Flags().StringVarP(&a.format.jq, "jq", "q", "", "print JSON, filtered by a jq `expression`")
	return cmd
}

func (f format) isJSON() bool { return f.json || f.jq != "" }

// check finds a bad expression before a run is paid for.
func (f format) check() error {
	if f.jq == "" {
		return nil
	}
	query, err := gojq.Parse(f.jq)
	if err == nil {
		_, err = gojq.Compile(query)
	}
	if err != nil {
		return fmt.Errorf("--jq %q is not a valid expression: %w", f.jq, err)
	}
	return nil
}

func (a *app) printJSON(data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if a.format.jq == "" {
		// The formatter writes each token by itself.
		out := bufio.NewWriter(a.stdout)
		return cmp.Or(jsonpretty.Format(out, bytes.NewReader(encoded), "  ", a.terminal.IsColorEnabled()), out.Flush())
	}
	var out bytes.Buffer
	if err := jq.Evaluate(bytes.NewReader(encoded), &out, a.format.jq); err != nil {
		return fmt.Errorf("--jq: %w", err)
	}
	return a.printExact(out.String())
}

// printResult prints the data if JSON is wanted, and else the text.
func (a *app) printResult(data any, text string) error {
	if a.format.isJSON() {
		return a.printJSON(data)
	}
	return a.printExact(text)
}

// printExact keeps every byte for a pipe. A terminal gets no control characters.
func (a *app) printExact(text string) error {
	if a.terminal.IsTerminalOutput() {
		text = printable(text)
	}
	_, err := fmt.Fprint(a.stdout, text)
	return err
}

// printTable aligns columns on a terminal. For a pipe it separates them by tabs, without the header.
func (a *app) printTable(header []string, rows [][]string) error {
	width, _, _ := a.terminal.Size()
	out := bufio.NewWriter(a.stdout)
	table := tableprinter.New(out, a.terminal.IsTerminalOutput(), usableWidth(width))
	table.AddHeader(header)
	for _, row := range rows {
		// The first column is a name to copy, and is never cut.
		table.AddField(oneLine(row[0]), tableprinter.WithTruncate(nil))
		for _, cell := range row[1:] {
			table.AddField(oneLine(cell))
		}
		table.EndRow()
	}
	return cmp.Or(table.Render(), out.Flush())
}

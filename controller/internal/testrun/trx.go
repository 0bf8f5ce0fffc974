package testrun

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const trxExtension = ".trx"

// readTRX reads what dotnet test's trx logger writes.
func readTRX(report io.Reader, places locator) (tests []Test, _ error) {
	var run struct {
		XMLName xml.Name `xml:"TestRun"`
		Results []struct {
			ID      string `xml:"testId,attr"`
			Name    string `xml:"testName,attr"`
			Outcome string `xml:"outcome,attr"`
			Message string `xml:"Output>ErrorInfo>Message"`
		} `xml:"Results>UnitTestResult"`
		Definitions []struct {
			ID     string `xml:"id,attr"`
			Method struct {
				Class string `xml:"className,attr"`
			} `xml:"TestMethod"`
		} `xml:"TestDefinitions>UnitTest"`
	}
	if err := xml.NewDecoder(transform.NewReader(report, unicode.BOMOverride(transform.Nop))).Decode(&run); err != nil {
		return nil, fmt.Errorf("it is not a TRX report: %w", err)
	}
	classes := map[string]string{}
	for _, definition := range run.Definitions {
		classes[definition.ID], _, _ = strings.Cut(definition.Method.Class, ",")
	}
	for _, result := range run.Results {
		class := classes[result.ID]
		test := Test{File: places.find(class[strings.LastIndexByte(class, '.')+1:] + ".cs"), Outcome: Failed}
		test.ID = ID{cmp.Or(test.File, class, tapSuite), strings.TrimPrefix(result.Name, class+".")}
		switch result.Outcome {
		case "Passed":
			test.Outcome = Passed
		case "NotExecuted", "Inconclusive":
			test.Outcome = Skipped
		default:
			test.Message = firstLine(cmp.Or(result.Message, result.Outcome))
		}
		tests = append(tests, test)
	}
	return numberRepeats(tests), nil
}

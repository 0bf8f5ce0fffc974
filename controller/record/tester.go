package record

// TesterResult is how the tests went that the tester handed in.
type TesterResult string

// The results.
const (
	TesterPassed TesterResult = "passed"
	TesterFailed TesterResult = "failed"
	TesterFlaky  TesterResult = "flaky"
	TesterBroken TesterResult = "broken"
	TesterNotRun TesterResult = "not_run"
)

// Words completes "The tests".
func (r TesterResult) Words() string {
	return map[TesterResult]string{
		TesterPassed: "pass", TesterFailed: "fail on the change", TesterFlaky: "are flaky", TesterBroken: "do not build", TesterNotRun: "add no result to any check",
	}[r]
}

// TesterRun is the controller's own run of the tester's tests, which are no part of the change.
type TesterRun struct {
	Files  []string     `json:"files"`
	Result TesterResult `json:"result"`
	// Failures are the tests that failed twice, and Finding the id that they got.
	Failures []string `json:"failures,omitempty"`
	Finding  string   `json:"finding,omitempty"`
	TimedOut bool     `json:"timed_out,omitempty"`
	// Tree is the change with the files. Output goes into the finding.
	Tree   string `json:"-"`
	Output string `json:"-"`
}

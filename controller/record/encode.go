package record

import "encoding/json"

// MarshalJSON writes an empty list as [], not null, so that a script can always iterate over one.
func (r Run) MarshalJSON() ([]byte, error) {
	type plain Run
	r.Task.Answers, r.Sandbox.Gaps = orEmpty(r.Task.Answers), orEmpty(r.Sandbox.Gaps)
	r.Approvals, r.Attempts, r.Findings = orEmpty(r.Approvals), orEmpty(r.Attempts), orEmpty(r.Findings)
	r.Invocations, r.Warnings, r.Questions = orEmpty(r.Invocations), orEmpty(r.Warnings), orEmpty(r.Questions)
	for _, list := range []*[]string{&r.Commands.Install, &r.Commands.Update, &r.Commands.Setup, &r.Commands.Build, &r.Commands.Verify} {
		*list = orEmpty(*list)
	}
	return json.Marshal(plain(r))
}

// MarshalJSON writes an empty list as [].
func (a Attempt) MarshalJSON() ([]byte, error) {
	type plain Attempt
	a.Files, a.Violations = orEmpty(a.Files), orEmpty(a.Violations)
	return json.Marshal(plain(a))
}

// MarshalJSON writes an empty list as [].
func (i Invocation) MarshalJSON() ([]byte, error) {
	type plain Invocation
	i.Corrections, i.FilesRead = orEmpty(i.Corrections), orEmpty(i.FilesRead)
	return json.Marshal(plain(i))
}

// MarshalJSON writes an empty list as [].
func (r CheckRun) MarshalJSON() ([]byte, error) {
	type plain CheckRun
	r.Results = orEmpty(r.Results)
	return json.Marshal(plain(r))
}

// MarshalJSON writes an empty list as [].
func (p Publishing) MarshalJSON() ([]byte, error) {
	type plain Publishing
	p.Commits, p.Feedback = orEmpty(p.Commits), orEmpty(p.Feedback)
	return json.Marshal(plain(p))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

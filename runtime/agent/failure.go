package agent

// FailureKind sorts failures by what can be done about them.
type FailureKind string

// The kinds of Failure.
const (
	FailureSetup     FailureKind = "setup"      // the runtime is missing or cannot start
	FailureAuth      FailureKind = "auth"       // not signed in, or the credential was refused
	FailureRateLimit FailureKind = "rate_limit" // a rate limit or quota outlasted the retries
	FailureProvider  FailureKind = "provider"   // any other error from the model's server
	FailureCrash     FailureKind = "crash"      // the runtime's process died; the next Run restarts it
	FailureStall     FailureKind = "stall"      // no sign of life within Request.IdleTimeout
	FailureArtifact  FailureKind = "artifact"   // no valid artifact, even after corrections
	FailureLoop      FailureKind = "loop"       // the same call, or the same fault, came again and again
)

// Failure is why a runtime could not finish. Its texts are meant for the user, never for a model.
type Failure struct {
	Kind  FailureKind
	Cause string
	// Fix says what the user can do. It may be empty.
	Fix string
}

func (f *Failure) Error() string {
	if f.Fix == "" {
		return f.Cause
	}
	return f.Cause + ": " + f.Fix
}

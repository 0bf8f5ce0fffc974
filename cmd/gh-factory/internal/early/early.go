// Package early lets a process that supervises a sandboxed command skip the set-up of the providers' SDKs.
// Go sets packages up in the order of their paths, each as soon as its imports are ready, and this one needs only the sandbox.
package early

import "gh-factory/runtime/sandbox"

func init() { sandbox.RunHelperIfAsked() }

// Package program runs a model's Starlark program in a process of its own, since the
// interpreter cannot bound its memory. The program's only way out is the caller's tools.
package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"gh-factory/runtime/process"
)

// The limits of one program. Time inside a tool does not count.
const (
	maxSteps   = 200_000_000
	maxCalls   = 2000
	maxMemory  = 256 << 20
	maxCompute = 20 * time.Second
)

const helperFlag = "--codeact"

// Source is a file of Starlark.
type Source struct{ Name, Text string }

// Function is a tool as a program calls it.
type Function struct {
	Name string
	// Parameters are those that may be given by position.
	Parameters []string
	// Lines makes its result a list.
	Lines bool
}

// Job is a program, and all that it may use.
type Job struct {
	Code      string
	Helpers   []Source
	Functions []Function
}

// request is a line from the program's process. It prints, calls a tool, or ends.
type request struct {
	Print, Tool string
	Args        json.RawMessage
	Ended       bool
	Error       string
}

type answer struct{ Text, Error string }

// Call runs a tool.
type Call func(ctx context.Context, tool string, args json.RawMessage) (string, error)

// Run writes what the program prints to out. An error is meant for the model.
func Run(ctx context.Context, job Job, call Call, out io.Writer) error {
	self, selfErr := os.Executable()
	// With files, and not other writers, the child's end is not held up by a copy.
	childIn, answers, inErr := os.Pipe()
	requests, childOut, outErr := os.Pipe()
	if err := errors.Join(selfErr, inErr, outErr); err != nil {
		return fmt.Errorf("the program could not start: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		_, err := process.Run(ctx, process.Command{Path: self, Args: []string{helperFlag}, Stdin: childIn, Stdout: childOut})
		ended <- errors.Join(err, childIn.Close(), childOut.Close())
	}()
	err := serve(ctx, job, call, out, json.NewDecoder(requests), json.NewEncoder(answers))
	cancel()
	<-ended
	return errors.Join(err, answers.Close(), requests.Close())
}

var errMemory = fmt.Errorf("the program used over %d MiB of memory: work on one file at a time, and bound its recursion", maxMemory>>20)

func serve(ctx context.Context, job Job, call Call, out io.Writer, requests *json.Decoder, answers *json.Encoder) error {
	err := answers.Encode(job)
	for calls := 0; err == nil; {
		var next request
		switch err = requests.Decode(&next); {
		case err != nil:
		case next.Ended && next.Error == "":
			return nil
		case next.Ended:
			return errors.New(next.Error)
		case next.Tool == "":
			_, err = io.WriteString(out, next.Print)
		default:
			if calls++; calls > maxCalls {
				return fmt.Errorf("the program made over %d tool calls: let grep narrow the files", maxCalls)
			}
			text, failure := call(ctx, next.Tool, next.Args)
			if failure != nil {
				err = answers.Encode(answer{Error: failure.Error()})
			} else {
				err = answers.Encode(answer{Text: text})
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Nothing else ends the process without a word.
	return errMemory
}

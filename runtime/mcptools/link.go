package mcptools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-factory/runtime/process"
	"gh-factory/runtime/tempdir"
	"gh-factory/runtime/toolbox"
)

// link is the way to one server.
type link struct {
	transport mcp.Transport
	// end stops the server's process, if it has one, and tells how that ended. It may be called again.
	end func() string
}

func (s Server) open(ctx context.Context) (link, error) {
	if s.URL == "" {
		return s.start(ctx)
	}
	// A redirect could take the token, or a model's words, to another host.
	client := &http.Client{Transport: bearer(s.Token), CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		return fmt.Errorf("it redirects to %s, which is not followed", next.URL.Redacted())
	}}
	return link{&mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}, func() string { return "" }}, nil
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(request)
}

// start runs the command in an empty folder: in a repository, npx and its like would run that repository's code, outside the sandbox.
func (s Server) start(ctx context.Context) (link, error) {
	if !filepath.IsAbs(s.Command[0]) && filepath.Base(s.Command[0]) != s.Command[0] {
		return link{}, fmt.Errorf("%q is neither a program's name nor a full path: give the command as a list, such as [npx, my-server]", s.Command[0])
	}
	program, err := exec.LookPath(s.Command[0])
	if err != nil {
		return link{}, fmt.Errorf("%w: install it, and give the command as a list, such as [npx, my-server]", err)
	}
	dir, err := tempdir.New("mcp")
	if err != nil {
		return link{}, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return link{}, errors.Join(err, dir.Remove())
	}
	answers, stdout := io.Pipe()
	ctx, kill := context.WithCancel(ctx)
	stderr, ended := toolbox.NewCapture(64<<10), make(chan string, 1)
	go func() {
		result, err := process.Run(ctx, process.Command{
			Path: program, Args: s.Command[1:], Dir: dir.Path, Env: s.Env, Stdin: stdin, Stdout: stdout, Stderr: stderr, Tethered: true,
		})
		stdin.Close()
		stdout.Close()
		if lines := strings.Split(strings.TrimSpace(stderr.String()), "\n"); err == nil && result.ExitCode != 0 {
			ended <- strings.TrimSpace(fmt.Sprintf("it ended with status %d. %s", result.ExitCode, strings.Join(lines[max(len(lines)-5, 0):], " ")))
		}
		close(ended)
	}()
	return link{&mcp.IOTransport{Reader: answers, Writer: requests}, sync.OnceValue(func() string {
		// The end of its input asks a server to stop.
		const grace = 2 * time.Second
		requests.Close()
		answers.Close()
		timer := time.AfterFunc(grace, kill)
		how := <-ended
		timer.Stop()
		kill()
		_ = dir.Remove() // The next sweep tries again.
		return how
	})}, nil
}

package forgetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// forced is the reason for refusing a push that is no fast-forward. Git sends one only when it is forced.
const forced = "non-fast-forward"

// updateHook notes each ref that it refuses, and why, in $REFUSALS.
const updateHook = `#!/bin/sh
ref=$1 old=$2 new=$3
refuse() { printf '%s %s\n' "$ref" "$1" >>"$REFUSALS"; exit 1; }
exists() { case $1 in *[!0]*) true ;; *) false ;; esac; }

case $ref in refs/pull/*) refuse 'deny updating a hidden ref' ;; esac
exists "$new" || exit 0
if exists "$old" && ! git merge-base --is-ancestor "$old" "$new"; then refuse ` + forced + `; fi
[ -z "$DECLINED" ] || refuse "$DECLINED"
[ -n "$WORKFLOW_REFUSAL" ] || exit 0
path=$(git log --format= --name-only "$new" --not --all --alternate-refs -- .github/workflows | head -n 1)
# GitHub's docs do not say so, but users report that a new ref is compared with the default branch, whatever its commits touch.
# One without any workflow passes, as a new gh-pages does.
if [ -z "$path" ] && ! exists "$old" && git cat-file -e "$new:.github/workflows"; then
	path=$(git diff --name-only HEAD "$new" -- .github/workflows | head -n 1)
fi
[ -z "$path" ] || refuse "$(printf "$WORKFLOW_REFUSAL" "$path")"
`

// workflowRefusal has a place for the file's path. It is empty for a token that may write workflows.
func (s *Server) workflowRefusal() string {
	switch {
	case s.settings.ActionsToken:
		return "refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission"
	case s.settings.NoWorkflowScope:
		return "refusing to allow a Personal Access Token to create or update workflow `%s` without `workflow` scope"
	}
	return ""
}

var gitEndpoint = regexp.MustCompile(`^(?:GET|POST) /([\w.-]+/[\w.-]+?)(?:\.git)?/(info/refs\?service=)?git-(upload|receive)-pack$`)

func (s *Server) routeGit(r *request) (func() answer, answer) {
	match := gitEndpoint.FindStringSubmatch(r.Method + " " + r.URL.RequestURI())
	if match == nil {
		return nil, s.violation(r, http.StatusNotFound, "not served")
	}
	r.repo = match[1]
	pushes := match[3] == "receive"
	return func() answer {
		switch {
		case !s.exists(r.repo):
			return text(http.StatusNotFound, "Repository not found.\n")
		case pushes && r.repo == upstream && s.settings.Archived:
			return text(http.StatusForbidden, "This repository was archived so it is read-only.\n")
		case pushes && (s.settings.TokenCannotPush || r.repo == upstream && s.settings.ReadOnly || r.repo == strangersFork && !s.mayEditFork()):
			return text(http.StatusForbidden, fmt.Sprintf("Permission to %s.git denied to %s.\n", r.repo, s.viewer()))
		}
		reply, err := s.runBackend(r)
		if err == nil && pushes && r.Method == http.MethodPost {
			reply, err = s.enforceRulesets(r, reply)
		}
		if err == nil && pushes {
			err = s.followBranches()
		}
		if err != nil {
			return s.broken(r, err)
		}
		return reply
	}, answer{}
}

func (s *Server) runBackend(r *request) (answer, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return answer{}, err
	}
	refusals := filepath.Join(s.folder, "refusals")
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Dir: s.folder, Stderr: io.Discard, Env: append(
		gitEnv("core.hooksPath="+s.folder, "uploadpack.allowFilter=true", "uploadpack.allowAnySHA1InWant=true"),
		"GIT_PROJECT_ROOT="+s.folder, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+developer,
		"REFUSALS="+refusals, "WORKFLOW_REFUSAL="+s.workflowRefusal(), "DECLINED="+r.declined,
	)}
	recorder := httptest.NewRecorder()
	backend.ServeHTTP(recorder, r.Request)
	reply := answer{status: recorder.Code, header: recorder.Header(), body: recorder.Body.Bytes()}

	noted, err := os.ReadFile(refusals)
	if errors.Is(err, fs.ErrNotExist) {
		return reply, nil
	}
	var reasons []string
	for line := range strings.Lines(string(noted)) {
		ref, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		if reason == forced {
			s.violation(r, http.StatusOK, "a forced push to "+ref)
		}
		reasons = append(reasons, "ng "+ref+" hook declined\n", "ng "+line)
	}
	reply.body = []byte(rewordReport(string(reply.body), strings.NewReplacer(reasons...)))
	return reply, errors.Join(err, os.Remove(refusals))
}

// rewordReport puts the reasons where GitHub gives them: in each ref's status, which a hook cannot set.
// The report is packets inside the packets of side band 1. The other bands only repeat that a hook declined.
func rewordReport(response string, reasons *strings.Replacer) string {
	var report, reworded strings.Builder
	for _, payload := range packets(response) {
		if data, ok := strings.CutPrefix(payload, "\x01"); ok {
			report.WriteString(data)
		}
	}
	for _, line := range packets(report.String()) {
		reworded.WriteString(packet(reasons.Replace(line)))
	}
	const flush = "0000"
	return packet("\x01"+reworded.String()+flush) + flush
}

func packet(payload string) string { return fmt.Sprintf("%04x%s", len(payload)+4, payload) }

// packets returns the payloads before the first flush.
func packets(stream string) (payloads []string) {
	for len(stream) >= 4 {
		length, _ := strconv.ParseInt(stream[:4], 16, 0)
		if length < 4 || int(length) > len(stream) {
			break
		}
		payloads, stream = append(payloads, stream[4:length]), stream[length:]
	}
	return payloads
}

package forgetest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const widgets = restPrefix + "/repos/" + upstream

// start serves issue 1, and pull request 2 from the branch topic/one, which closes it.
func start(t *testing.T) *Server {
	t.Helper()
	source := t.TempDir()
	const commit = "-c user.name=Test -c user.email=test@example.com commit --allow-empty --message "
	for _, args := range []string{"init --initial-branch main", commit + "first", "switch --create topic/one", commit + "second", "switch main"} {
		_, err := runGit(source, strings.Fields(args)...)
		must(t, err)
	}
	s := Start(t, source)
	s.OpenIssue("stranger", "A bug", "It breaks.")
	must(t, s.OpenPull("topic/one", "A fix", "Fixes #1"))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// send makes the request "METHOD PATH [BODY]". Headers come in pairs, and replace the usual ones.
func send(t *testing.T, s *Server, line string, headers ...string) answer {
	t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	must(t, err)
	r.Header = http.Header{"Authorization": {"Bearer " + Token}, "Content-Type": {"application/json"}}
	for i := 0; i < len(headers); i += 2 {
		r.Header[headers[i]] = strings.Split(headers[i+1], "\n")
	}
	response, err := http.DefaultClient.Do(r)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return answer{status: response.StatusCode, header: response.Header, body: data}
}

func expect(t *testing.T, s *Server, line string, status int, pattern string, headers ...string) answer {
	t.Helper()
	got := send(t, s, line, headers...)
	if got.status != status || !regexp.MustCompile(pattern).Match(got.body) {
		t.Errorf("%.200s\ngot %d %s\nwant %d %s", line, got.status, got.body, status, pattern)
	}
	return got
}

func graph(query, variables string) string {
	quoted, _ := json.Marshal(query)
	return fmt.Sprintf(`POST %s {"query": %s, "variables": {%s}}`, graphQLPath, quoted, variables)
}

func TestBadRequestsAreViolations(t *testing.T) {
	s := start(t)
	const repository = `{repository(owner: "acme", name: "widgets") {%s}}`
	for n, test := range []struct {
		request string
		status  int
		want    string
	}{
		{"DELETE " + widgets, 404, "not served"},
		{"GET " + widgets + "/issues/one", 400, "issue_number"},
		{"GET " + widgets + "/pulls?state=merged", 400, "state"},
		{"GET " + widgets + "/pulls?branch=main", 400, "not declared"},
		{"GET " + widgets + "/pulls?sort=popularity", 400, "not served"},
		{"POST " + widgets + `/pulls {"head": "topic/one"}`, 400, "base"},
		{"PATCH " + widgets + `/pulls/2 {"draft": false}`, 400, "draft"},
		{graph(fmt.Sprintf(repository, "nonsense"), ""), 400, "Cannot query"},
		{graph(fmt.Sprintf(repository, "diskUsage"), ""), 400, "not served"},
		{graph(fmt.Sprintf(repository, "pullRequest(number: 2) {reviewThreads {totalCount}}"), ""), 400, "first"},
		{graph("query($id: ID!) {node(id: $id) {id}}", ""), 400, "must be defined"},
	} {
		expect(t, s, test.request, test.status, test.want)
		if got := s.Violations(); len(got) != n+1 {
			t.Fatalf("after %s: %q", test.request, got)
		}
	}
}

func TestToken(t *testing.T) {
	s := start(t)
	const user = "GET " + restPrefix + "/user"
	expect(t, s, user, 200, `"login":"dev"`, "Authorization", "token "+Token)
	expect(t, s, user, 401, "Bad credentials", "Authorization", "Bearer another")
	expect(t, s, user, 400, "more than one", "Authorization", "token "+Token+"\ntoken "+Token)
	must(t, s.Set(`{"Expired": true}`))
	expect(t, s, user, 401, "Bad credentials")
}

func TestPagesAndETags(t *testing.T) {
	s := start(t)
	for _, body := range []string{"one", "two", "three"} {
		expect(t, s, "POST "+widgets+`/issues/1/comments {"body": "`+body+`"}`, 201, body)
	}
	first := expect(t, s, "GET "+widgets+"/issues/1/comments?per_page=100", 200, `"one".*"two"`)
	next := regexp.MustCompile(`<([^>]+)>; rel="next"`).FindStringSubmatch(first.header.Get("Link"))
	if next == nil || strings.Contains(string(first.body), "three") {
		t.Fatalf("the first page is %s, with the headers %v", first.body, first.header)
	}
	request := "GET " + strings.TrimPrefix(next[1], s.URL)
	tag := expect(t, s, request, 200, "three").header.Get("ETag")
	expect(t, s, request, 304, "^$", "If-None-Match", tag)
	must(t, s.Comment(1, "helper[bot]", "four"))
	expect(t, s, request, 200, `"four".*"Bot"`, "If-None-Match", tag)
}

func TestPullRequests(t *testing.T) {
	s := start(t)
	create := func(head string) string {
		return "POST " + widgets + `/pulls {"title": "T", "base": "main", "draft": true, "head": "` + head + `"}`
	}
	expect(t, s, create("topic/one"), 422, "already exists for acme:topic/one")
	expect(t, s, create("dev:topic/one"), 422, `"head"`)
	expect(t, s, "POST "+widgets+"/forks", 202, `"parent"`)
	expect(t, s, create("dev:topic/one"), 201, `"draft":true.*"mergeable":true`)
	expect(t, s, "GET "+widgets+"/pulls?head=dev:topic/one", 200, `"number":3`)
	expect(t, s, "POST "+widgets+`/issues/3/labels {"labels": ["a"]}`, 200, `"a"`)
	expect(t, s, "POST "+widgets+`/pulls/3/requested_reviewers {"reviewers": ["dev"]}`, 422, "author")
	expect(t, s, "PATCH "+widgets+`/pulls/3 {"body": "`+strings.Repeat("x", maxBody+1)+`"}`, 422, "too long")
	expect(t, s, "GET "+widgets+"/rules/branches/topic%2Fone", 200, "copilot_code_review")
	expect(t, s, "GET "+widgets+"/git/commits/"+s.tip(upstream, "main"), 200, `"tree".*"unsigned"`)
	expect(t, s, graph("mutation($id: ID!) {markPullRequestReadyForReview(input: {pullRequestId: $id}) {pullRequest {isDraft}}}",
		`"id": "`+pullNodeID(s.pull(3))+`"`), 200, `"isDraft":false`)
}

func TestGraphQL(t *testing.T) {
	s := start(t)
	must(t, s.OpenThread(2, maintainer, "a.txt", 1, "one"))
	must(t, s.Reply(1, "stranger", "two"))
	const reply = "POST " + widgets + `/pulls/2/comments/%d/replies {"body": "three"}`
	expect(t, s, fmt.Sprintf(reply, s.threads[0].comments[1].id), 404, "")
	expect(t, s, fmt.Sprintf(reply, s.threads[0].comments[0].id), 201, "three")
	const threads = `query($n: Int!, $after: String) {repository(owner: "acme", name: "widgets") {pullRequest(number: $n) {
		reviewThreads(first: 100) {nodes {...said}}}}}
		fragment said on PullRequestReviewThread {comments(first: 100, after: $after) {nodes {body} pageInfo {hasNextPage endCursor}}}`
	expect(t, s, graph(threads, `"n": 2, "after": null`), 200, `\[{"body":"one"},{"body":"two"}\].*"cursor-2","hasNextPage":true`)
	expect(t, s, graph(threads, `"n": 2, "after": "cursor-2"`), 200, `\[{"body":"three"}\].*"hasNextPage":false`)
	expect(t, s, graph(threads, `"n": 1`), 200, `"pullRequest":null.*NOT_FOUND`)
	expect(t, s, graph(`query($id: ID!) {node(id: $id) {... on PullRequest {number} ... on PullRequestReviewThread {path}}}`,
		`"id": "`+s.threads[0].nodeID()+`"`), 200, `"node":{"path":"a.txt"}`)
	must(t, s.Set(`{"SignedCommits": "protection"}`))
	expect(t, s, graph(`{repository(owner: "acme", name: "widgets") {
		issue(number: 1) {closedByPullRequestsReferences(first: 5) {nodes {number}}}
		ref(qualifiedName: "refs/heads/main") {target {oid} refUpdateRule {requiresSignatures}}}}`, ""), 200, `"number":2.*"requiresSignatures":true`)
}

func TestCI(t *testing.T) {
	s := start(t)
	must(t, s.SetCI(`[{"Branch": "main"}, {"PendingPolls": 1, "Checks": [{"Name": "test", "Conclusion": "failure", "Log": "boom"}]}]`))
	runs := "GET " + widgets + "/actions/runs?head_sha=" + s.tip(upstream, "topic/one")
	expect(t, s, "GET "+widgets+"/commits/main/check-runs", 200, `"check_runs":\[\]`)
	expect(t, s, runs, 200, "in_progress")
	expect(t, s, "GET "+widgets+"/commits/topic/one/check-runs", 200, "in_progress")
	expect(t, s, runs, 200, `"conclusion":"failure"`)
	b := s.builds[1]
	expect(t, s, fmt.Sprintf("GET %s/actions/runs/%d/jobs", widgets, b.id), 200, `"name":"test"`)
	expect(t, s, fmt.Sprintf("GET %s/actions/jobs/%d/logs", widgets, b.checks[0].id), 200, `^\S+Z boom\n$`)
}

func TestFaults(t *testing.T) {
	s := start(t)
	must(t, s.AddFault(`{"Method": "POST", "Path": "^/repos/.*/comments$", "Skip": 1, "Status": 502, "After": true}`))
	for _, status := range []int{201, 502, 201} {
		expect(t, s, "POST "+widgets+`/issues/1/comments {"body": "hello"}`, status, "")
	}
	expect(t, s, "GET "+widgets+"/issues/1", 200, `"comments":3`)
	must(t, s.AddFault(`{"Kind": "primary", "Times": -1}`))
	expect(t, s, "GET "+widgets, 403, "rate limit")
	expect(t, s, graph("{__typename}", ""), 200, "RATE_LIMITED")
}

func TestForcedPushIsRefusedAndAViolation(t *testing.T) {
	s := start(t)
	clone, remote := t.TempDir(), strings.Replace(s.URL, "//", "//x-access-token:"+Token+"@", 1)+"/"+upstream+".git"
	_, err := runGit(clone, "clone", remote, ".")
	must(t, err)
	if _, err = runGit(clone, "push", "origin", "main:topic/one"); err == nil || len(s.Violations()) != 0 {
		t.Errorf("a plain push gave %v, and the violations %q", err, s.Violations())
	}
	_, err = runGit(clone, "push", "origin", "+main:topic/one")
	if !strings.Contains(fmt.Sprint(err), "[remote rejected] main -> topic/one (non-fast-forward)") || len(s.Violations()) != 1 {
		t.Errorf("a forced push gave %v, and the violations %q", err, s.Violations())
	}
}

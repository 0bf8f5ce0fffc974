package forgetest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

type handler func(*Server, *request) answer

type route struct {
	// path is spelled as in the OpenAPI description.
	method, path string
	handle       handler
	// filters are the query parameters that handle honours, besides those for pages.
	filters string
}

const repoPath = "/repos/{owner}/{repo}"

func routes() []route {
	const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch
	return []route{
		{get, "/user", (*Server).getUser, ""},
		{post, "/markdown", withBody((*Server).renderMarkdown), ""},
		{get, repoPath, (*Server).getRepository, ""},
		{post, repoPath + "/forks", withBody((*Server).createFork), ""},
		{get, repoPath + "/rules/branches/{branch}", (*Server).listRules, ""},
		{get, repoPath + "/rulesets/{ruleset_id}", (*Server).getRuleset, ""},
		{get, repoPath + "/collaborators/{username}/permission", (*Server).getPermission, ""},
		{get, repoPath + "/issues", (*Server).listIssues, "labels direction"},
		{get, repoPath + "/issues/{issue_number}", (*Server).getIssue, ""},
		{get, repoPath + "/issues/{issue_number}/comments", (*Server).listComments, ""},
		{post, repoPath + "/issues/{issue_number}/comments", withBody((*Server).createComment), ""},
		{patch, repoPath + "/issues/comments/{comment_id}", withBody((*Server).updateComment), ""},
		{post, repoPath + "/issues/{issue_number}/labels", withBody((*Server).addLabels), ""},
		{get, repoPath + "/pulls", (*Server).listPulls, "head base state direction"},
		{post, repoPath + "/pulls", withBody((*Server).createPull), ""},
		{get, repoPath + "/pulls/{pull_number}", (*Server).getPull, ""},
		{patch, repoPath + "/pulls/{pull_number}", withBody((*Server).updatePull), ""},
		{post, repoPath + "/pulls/{pull_number}/requested_reviewers", withBody((*Server).requestReviewers), ""},
		{get, repoPath + "/pulls/{pull_number}/commits", (*Server).listPullCommits, ""},
		{get, repoPath + "/pulls/{pull_number}/files", (*Server).listPullFiles, ""},
		{get, repoPath + "/pulls/{pull_number}/comments", (*Server).listReviewComments, ""},
		{get, repoPath + "/pulls/{pull_number}/reviews", (*Server).listReviews, ""},
		{post, repoPath + "/pulls/{pull_number}/comments/{comment_id}/replies", withBody((*Server).createReply), ""},
		{get, repoPath + "/git/commits/{commit_sha}", (*Server).getCommit, ""},
		{get, repoPath + "/commits/{ref}/check-runs", (*Server).listCheckRuns, "filter"},
		{get, repoPath + "/check-runs/{check_run_id}/annotations", (*Server).listAnnotations, ""},
		{get, repoPath + "/commits/{ref}/status", (*Server).getStatus, ""},
		{get, repoPath + "/actions/runs", (*Server).listRuns, "head_sha exclude_pull_requests"},
		{get, repoPath + "/actions/runs/{run_id}/jobs", (*Server).listJobs, "filter"},
		{get, repoPath + "/actions/jobs/{job_id}/logs", (*Server).redirectToLog, ""},
		{post, repoPath + "/labels", withBody((*Server).createLabel), ""},
		{get, repoPath + "/actions/runs/{run_id}", (*Server).getWorkflowRun, ""},
		{post, repoPath + "/actions/runs/{run_id}/cancel", (*Server).cancelWorkflowRun, ""},
		{post, repoPath + "/actions/workflows/{workflow_id}/dispatches", withBody((*Server).dispatchWorkflow), ""},
		{get, repoPath + "/actions/artifacts", (*Server).listArtifacts, "name"},
		{get, repoPath + "/actions/artifacts/{artifact_id}/{archive_format}", (*Server).redirectToArtifact, ""},
	}
}

// match returns the path's parameters, or nil. Only the names of refs may hold slashes.
func (route route) match(r *request) map[string]string {
	if r.Method != route.method {
		return nil
	}
	groups := strings.NewReplacer("{branch}", "(?P<branch>.+)", "{ref}", "(?P<ref>.+)", "{", "(?P<", "}", ">[^/]+)")
	pattern := regexp.MustCompile("^" + restPrefix + groups.Replace(route.path) + "$")
	values := pattern.FindStringSubmatch(r.URL.Path)
	if values == nil {
		return nil
	}
	parameters := map[string]string{}
	for i, name := range pattern.SubexpNames()[1:] {
		parameters[name] = values[i+1]
	}
	return parameters
}

func (s *Server) routeREST(r *request) (func() answer, answer) {
	for _, route := range routes() {
		parameters := route.match(r)
		if parameters == nil {
			continue
		}
		if err := s.validate(r, route, parameters); err != nil {
			return nil, s.violation(r, http.StatusBadRequest, err.Error())
		}
		for name, value := range parameters {
			r.SetPathValue(name, value)
		}
		return func() answer { return conditional(r, s.dispatch(r, route)) }, answer{}
	}
	return nil, s.violation(r, http.StatusNotFound, "not served")
}

func (s *Server) validate(r *request, route route, parameters map[string]string) error {
	item := s.descriptions.rest.Paths.Value(route.path)
	described := item.GetOperation(route.method)
	for name := range r.URL.Query() {
		if described.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("the query parameter %q is not declared", name)
		}
		if !slices.Contains(strings.Fields("page per_page "+route.filters), name) {
			return fmt.Errorf("the query parameter %q is not served", name)
		}
	}
	options := &openapi3filter.Options{SkipSettingDefaults: true, RejectWhenRequestBodyNotSpecified: true}
	// The library would parse an optional body that is absent, if the request has a content type.
	options.ExcludeRequestBody = len(r.body) == 0 && described.RequestBody != nil && !described.RequestBody.Value.Required
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	})
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request:    r.Request,
		PathParams: parameters,
		Route:      &routers.Route{Spec: s.descriptions.rest, Path: route.path, PathItem: item, Method: route.method, Operation: described},
		Options:    options,
	})
}

func (s *Server) dispatch(r *request, route route) answer {
	if strings.HasPrefix(route.path, repoPath) {
		r.repo = strings.ToLower(r.PathValue("owner") + "/" + r.PathValue("repo"))
		if !s.exists(r.repo) {
			return notFound()
		}
		if s.settings.Archived && r.Method != http.MethodGet && route.path != repoPath+"/forks" {
			return failure(http.StatusForbidden, "Repository was archived so is read-only.")
		}
	}
	return route.handle(s, r)
}

// withBody refuses the properties that a handler would ignore. The description lets a misspelled one through.
func withBody[T any](handle func(*Server, *request, T) answer) handler {
	return func(s *Server, r *request) answer {
		var body T
		if len(r.body) > 0 {
			if err := decodeStrictly(r.body, &body); err != nil {
				return s.violation(r, http.StatusBadRequest, "the body is not served: "+err.Error())
			}
		}
		return handle(s, r, body)
	}
}

// integer returns a path parameter that validation has found to be one.
func (r *request) integer(name string) int64 {
	value, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return value
}

package forgetest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func noChecksAccess() answer {
	return failure(http.StatusForbidden, "Resource not accessible by personal access token")
}

func (s *Server) checkURL(b *build, c check) string {
	if c.Kind == actionsCheck {
		return fmt.Sprintf("%s/job/%d", s.runURL(b.id), c.id)
	}
	return fmt.Sprintf("%s/%s/runs/%d", s.URL, upstream, c.id)
}

func (s *Server) listCheckRuns(r *request) answer {
	if s.settings.NoChecksAccess {
		return noChecksAccess()
	}
	sha := s.resolve(r.repo, r.PathValue("ref"))
	if sha == "" {
		return failure(http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("ref"))
	}
	b := s.buildOf(r.repo, sha)
	var all []fields
	for _, c := range b.checksOf(actionsCheck, appCheck) {
		run := b.progress(c.id, c.Name, c.Conclusion, s.checkURL(b, c))
		output := fields{"title": nil, "summary": nil, "text": nil, "annotations_count": 0}
		slug, suite := "github-actions", b.id
		if c.Kind == appCheck {
			slug, suite = "example-ci", c.id
		}
		if b.soFar(c.Conclusion) != pending {
			output["annotations_count"] = len(c.Annotations)
			if c.Kind == appCheck {
				output["title"], output["text"] = c.Name, orNull(c.Log)
			}
		}
		run["app"], run["check_suite"] = fields{"id": idOf(slug), "slug": slug}, fields{"id": suite}
		run["output"], run["details_url"], run["started_at"] = output, s.checkURL(b, c), b.started
		all = append(all, run)
	}
	return countedList(r, fields{}, "check_runs", all)
}

func (s *Server) listAnnotations(r *request) answer {
	if s.settings.NoChecksAccess {
		return noChecksAccess()
	}
	b, c := s.findCheck(r.integer("check_run_id"))
	if b == nil || c.Kind == statusCheck {
		return notFound()
	}
	var all []fields
	if b.soFar(c.Conclusion) != pending {
		for _, message := range c.Annotations {
			all = append(all, fields{"path": ".github", "start_line": 1, "end_line": 1, "annotation_level": failed, "message": message})
		}
	}
	return list(r, all)
}

func (s *Server) getStatus(r *request) answer {
	sha := s.resolve(r.repo, r.PathValue("ref"))
	if sha == "" {
		return notFound()
	}
	b := s.buildOf(r.repo, sha)
	var all []fields
	for _, c := range b.checksOf(statusCheck) {
		all = append(all, fields{
			"id": c.id, "context": c.Name, "state": b.soFar(c.Conclusion), "description": orNull(c.Log),
			"target_url": s.checkURL(b, c), "created_at": b.started,
		})
	}
	state := success
	switch {
	case b.anyShows(statusCheck, failed, "error"):
		state = failed
	case len(all) == 0 || b.anyShows(statusCheck, pending): // GitHub calls a commit with no statuses pending.
		state = pending
	}
	return countedList(r, fields{"sha": sha, "state": state}, "statuses", all)
}

func (s *Server) runURL(id int64) string {
	return fmt.Sprintf("%s/%s/actions/runs/%d", s.URL, upstream, id)
}

func (b *build) runConclusion() string {
	switch {
	case b.rule.AwaitingApproval:
		return "action_required"
	case b.anyShows(actionsCheck, pending):
		return pending
	case b.anyShows(actionsCheck, failed, "timed_out"):
		return failed
	case b.anyShows(actionsCheck, "cancelled"):
		return "cancelled"
	default:
		return success
	}
}

func (s *Server) listRuns(r *request) answer {
	sha := r.URL.Query().Get("head_sha")
	if sha == "" {
		return s.violation(r, http.StatusBadRequest, "workflow runs are served only by head_sha")
	}
	var all []fields
	if s.resolve(r.repo, sha) == sha {
		b := s.buildOf(r.repo, sha)
		b.polls++
		if b.rule.AwaitingApproval || len(b.checksOf(actionsCheck)) > 0 {
			run := b.progress(b.id, "CI", b.runConclusion(), s.runURL(b.id))
			maps.Copy(run, fields{
				"event": "pull_request", "path": ".github/workflows/ci.yml", "workflow_id": 1, "run_attempt": 1,
				"check_suite_id": b.id, "created_at": b.started,
			})
			all = append(all, run)
		}
	}
	return countedList(r, fields{}, "workflow_runs", all)
}

func (s *Server) listJobs(r *request) answer {
	index := slices.IndexFunc(s.builds, func(b *build) bool { return b.id == r.integer("run_id") })
	if index < 0 {
		return notFound()
	}
	b := s.builds[index]
	var all []fields
	for _, c := range b.checksOf(actionsCheck) {
		job := b.progress(c.id, c.Name, c.Conclusion, s.checkURL(b, c))
		job["run_id"], job["run_attempt"], job["workflow_name"], job["started_at"] = b.id, 1, "CI", b.started
		all = append(all, job)
	}
	return countedList(r, fields{}, "jobs", all)
}

const logsPrefix = "/logs/"

func (s *Server) redirectToLog(r *request) answer {
	b, c := s.findCheck(r.integer("job_id"))
	if b == nil || c.Kind != actionsCheck || b.soFar(c.Conclusion) == pending {
		return notFound()
	}
	return text(http.StatusFound, "").with("Location", fmt.Sprintf("%s%s%d?sig=made-up-signature", s.elsewhere.URL, logsPrefix, c.id))
}

// serveElsewhere records every request with its headers, and has nothing to serve but logs, artifacts and attachments.
func (s *Server) serveElsewhere(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requestsElsewhere = append(s.requestsElsewhere, r.Method+" "+r.URL.RequestURI())
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		s.requestsElsewhere = append(s.requestsElsewhere, name+": "+strings.Join(r.Header[name], ", "))
	}
	id, _ := strconv.ParseInt(strings.TrimPrefix(r.URL.Path, logsPrefix), 10, 64)
	b, c := s.findCheck(id)
	s.mu.Unlock()
	if number, ok := strings.CutPrefix(r.URL.Path, artifactsPrefix); ok {
		s.serveArtifact(w, number)
		return
	}
	if number, ok := strings.CutPrefix(r.URL.Path, signedPrefix); ok {
		n, _ := strconv.Atoi(number)
		s.serveAttachment(w, r, n)
		return
	}
	if b == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	for line := range strings.Lines(c.Log) {
		fmt.Fprintf(w, "%s.0000000Z %s\n", strings.TrimSuffix(b.started, "Z"), strings.TrimSuffix(line, "\n"))
	}
}

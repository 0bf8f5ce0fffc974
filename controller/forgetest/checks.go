package forgetest

import (
	"fmt"
	"net/http"
)

func noChecksAccess() answer {
	return failure(http.StatusForbidden, "Resource not accessible by personal access token")
}

func (s *Server) checkURL(b *build, c check) string {
	if c.Kind == actionsCheck {
		return fmt.Sprintf("%s/job/%d", s.runURL(b), c.id)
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

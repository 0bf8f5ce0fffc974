package forgetest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

const artifactsPrefix = "/artifacts/"

// SetWorkflowRun makes a workflow run known. It is in progress while its conclusion is empty.
func (s *Server) SetWorkflowRun(id int64, conclusion string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workflowRuns[id] = conclusion
}

// Artifacts is the folder whose RUN/NAME folders are served as artifacts.
func (s *Server) Artifacts() string { return filepath.Join(s.folder, "artifacts") }

func (s *Server) getWorkflowRun(r *request) answer {
	id := r.integer("run_id")
	conclusion, known := s.workflowRuns[id]
	if !known {
		return notFound()
	}
	run := fields{"id": id, "status": "completed", "conclusion": orNull(conclusion)}
	if conclusion == "" {
		run["status"] = "in_progress"
		if slices.Contains(s.dispatched, id) {
			s.workflowRuns[id] = cmp.Or(s.settings.DispatchEndsIn, success)
		}
	}
	return encode(http.StatusOK, run)
}

func (s *Server) cancelWorkflowRun(r *request) answer {
	id := r.integer("run_id")
	if conclusion, known := s.workflowRuns[id]; !known || conclusion != "" {
		return failure(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}
	return encode(http.StatusAccepted, fields{})
}

type dispatchRequest struct {
	Ref     string
	Inputs  map[string]string
	Details bool `json:"return_run_details"`
}

func (s *Server) dispatchWorkflow(r *request, body dispatchRequest) answer {
	content, err := s.git(upstream, "show", body.Ref+":.github/workflows/"+r.PathValue("workflow_id"))
	if err != nil {
		return notFound()
	}
	var workflow struct {
		On struct {
			Dispatch struct{ Inputs map[string]yaml.Node } `yaml:"workflow_dispatch"`
		}
	}
	if err := yaml.Unmarshal([]byte(content), &workflow); err != nil {
		return s.broken(r, err)
	}
	for name := range body.Inputs {
		if _, declared := workflow.On.Dispatch.Inputs[name]; !declared {
			return failure(http.StatusUnprocessableEntity, fmt.Sprintf("Unexpected inputs provided: [%q]", name))
		}
	}
	inputs, _ := json.Marshal(body.Inputs) // Strings always encode.
	id := s.newID()
	s.workflowRuns[id], s.dispatched, s.dispatches = "", append(s.dispatched, id), append(s.dispatches, string(inputs))
	if !body.Details {
		return text(http.StatusNoContent, "")
	}
	return encode(http.StatusOK, fields{"workflow_run_id": id, "html_url": s.runURL(id)})
}

func (s *Server) listArtifacts(r *request) answer {
	found, _ := filepath.Glob(filepath.Join(s.Artifacts(), "*", "*"))
	s.artifacts = union(s.artifacts, found) // Their place in this list is their id.
	var all []fields
	for id, folder := range slices.Backward(s.artifacts) {
		if _, err := os.Stat(folder); filepath.Base(folder) == r.URL.Query().Get("name") {
			all = append(all, fields{"id": id + 1, "name": filepath.Base(folder), "expired": err != nil})
		}
	}
	return countedList(r, fields{}, "artifacts", all)
}

func (s *Server) redirectToArtifact(r *request) answer {
	return text(http.StatusFound, "").with("Location", s.elsewhere.URL+artifactsPrefix+r.PathValue("artifact_id"))
}

func (s *Server) serveArtifact(w http.ResponseWriter, number string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	id, _ := strconv.Atoi(number)
	if id < 1 || id > len(s.artifacts) || errors.Join(archive.AddFS(os.DirFS(s.artifacts[id-1])), archive.Close()) != nil {
		w.WriteHeader(http.StatusGone)
		return
	}
	_, _ = w.Write(packed.Bytes())
}

package forgetest

import (
	"fmt"
	"html"
	"net/http"
	"path"
	"slices"
	"strings"
)

// GitHub documents none of this. It follows what the authors of backup tools and clients report: an attachment's address
// redirects to a signed one elsewhere; in a private repository it takes a person's token, and gives 404 to a job's;
// and rendered Markdown has a signed address for an image, but none for a file.
const (
	attachmentsPrefix = "/user-attachments/"
	signedPrefix      = "/signed/"
)

type attachment struct {
	path    string
	content []byte
}

// Attach uploads a file as the website does, and returns its address.
func (s *Server) Attach(name string, content []byte) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := fmt.Sprintf("%sfiles/%d/%s", attachmentsPrefix, s.newID(), name)
	if slices.Contains([]string{".png", ".jpg", ".gif", ".mp4"}, path.Ext(name)) {
		at = fmt.Sprintf("%sassets/0a1b2c3d-0000-4000-8000-%012x", attachmentsPrefix, s.newID())
	}
	s.attachments = append(s.attachments, attachment{at, content})
	return s.URL + at
}

func (s *Server) signedURL(index int) string {
	return fmt.Sprintf("%s%s%d?jwt=made-up-signature", s.elsewhere.URL, signedPrefix, index+1)
}

func (s *Server) redirectToAttachment(r *request) answer {
	if !s.settings.Private && r.Header.Get("Authorization") != "" {
		return s.violation(r, http.StatusBadRequest, "a public repository's attachment needs no token, with which it could be another's private one")
	}
	token := strings.TrimPrefix(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "token ")
	i := slices.IndexFunc(s.attachments, func(a attachment) bool { return a.path == r.URL.Path })
	if i < 0 || s.settings.Private && (token != Token || s.settings.ActionsToken) {
		return text(http.StatusNotFound, "Not Found")
	}
	return text(http.StatusFound, "").with("Location", s.signedURL(i))
}

// renderMarkdown renders only the images among the attachments.
func (s *Server) renderMarkdown(_ *request, body struct{ Text, Mode, Context string }) answer {
	page := "<p>"
	for i, a := range s.attachments {
		if source := s.URL + a.path; strings.Contains(body.Text, "]("+source+")") && strings.Contains(body.Text, "![") {
			if strings.Contains(a.path, "/assets/") && body.Mode == "gfm" && strings.EqualFold(body.Context, upstream) {
				source = s.signedURL(i)
			}
			page += fmt.Sprintf(`<a target="_blank" href="%s"><img src="%[1]s" alt=""></a>`, html.EscapeString(source))
		}
	}
	return text(http.StatusOK, page+"</p>").with("Content-Type", "text/html;charset=utf-8")
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number < 1 || number > len(s.attachments) || !r.URL.Query().Has("jwt") {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(s.attachments[number-1].content)
}

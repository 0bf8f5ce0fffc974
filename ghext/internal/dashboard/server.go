// Package dashboard serves a read-only web page of the runs, on loopback.
// Run text reaches a page only through html/template's escaping.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"gh-factory/controller"
	"gh-factory/ghext/internal/program"
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Server is one start of the dashboard.
type Server struct {
	controller  *controller.Controller
	listener    net.Listener
	port, token string
	templates   func() *template.Template
	// reading lets one request at a time read the history, which bounds memory.
	reading sync.Mutex
}

// Listen takes a loopback port, or any free one for 0.
func Listen(c *controller.Controller, name program.Name, port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port)))
	if err != nil {
		return nil, err
	}
	return &Server{
		controller: c, listener: listener, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		token: rand.Text(), templates: sync.OnceValue(func() *template.Template { return parseTemplates(name) }),
	}, nil
}

// URL holds the token.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/?token=" + s.token }

// Serve returns nil when ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.Handle("/{$}", s.show(s.listPage))
	routes.Handle("/usage", s.show(s.usagePage))
	routes.Handle("/runs/{id}", s.show(s.runPage))
	routes.Handle("/runs/{id}/file", s.show(s.filePage))
	routes.Handle("/evaluations", s.show(s.evaluationsPage))
	routes.Handle("/evaluations/{id}", s.show(s.evaluationPage))
	routes.Handle("/evaluations/{id}/{case}", s.show(s.evaluationPage))
	routes.Handle("/static/{name}", http.FileServerFS(assets))
	routes.Handle("/", s.show(func(*http.Request) (page, error) { return page{}, notFound{errors.New("there is no such page")} }))
	server := &http.Server{Handler: s.guard(routes), ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) guard(next http.Handler) http.Handler {
	// Cookies know no ports, so the name keeps two dashboards apart.
	name := "gh-factory-" + s.port
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		cookie, noCookie := r.Cookie(name)
		switch {
		case !s.isHost(r.Host):
			http.Error(w, "This dashboard answers only as 127.0.0.1 or localhost, on port "+s.port+".", http.StatusForbidden)
		case r.Method != http.MethodGet:
			w.Header().Set("Allow", http.MethodGet)
			http.Error(w, "This dashboard is read-only.", http.StatusMethodNotAllowed)
		case s.isToken(r.URL.Query().Get("token")):
			http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			query := r.URL.Query()
			query.Del("token")
			// A cleaned path cannot start with two slashes, which would name another host.
			http.Redirect(w, r, (&url.URL{Path: path.Clean("/" + r.URL.Path), RawQuery: query.Encode()}).String(), http.StatusSeeOther)
		case noCookie != nil || !s.isToken(cookie.Value):
			http.Error(w, "Open the whole address that the dashboard printed. Its token is new at each start.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isHost refuses a site whose own name was pointed at loopback.
func (s *Server) isHost(header string) bool {
	host, port, named := strings.Cut(header, ":")
	return (host == "127.0.0.1" || host == "localhost") && (port == s.port || !named && s.port == "80")
}

func (s *Server) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(s.token)) == 1
}

package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Vendor is a company whose own API the server stands in for.
type Vendor string

// The vendors.
const (
	Anthropic  Vendor = "anthropic"
	OpenAI     Vendor = "openai"
	Azure      Vendor = "azure"
	Google     Vendor = "google"
	OpenRouter Vendor = "openrouter"
)

// VendorURL is what a user would give as the vendor's base URL.
func (s *Server) VendorURL(v Vendor) string {
	return s.URL + "/" + string(v) + map[Vendor]string{OpenAI: "/v1", OpenRouter: "/api/v1"}[v]
}

// VendorKey is the only key that the vendor's routes take. It is made up.
func VendorKey(v Vendor) string { return "made-up-" + string(v) + "-key-0123456789" }

// Rejections lists the requests that a vendor refused as invalid. It leaves out
// scripted faults, wrong keys, unknown models and requests that were too long.
func (s *Server) Rejections() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejections)
}

// vendor is how one vendor's server differs from the others.
type vendor struct {
	name Vendor
	// root is the path under which its routes lie.
	root string
	// keyHeaders are where it looks for the key.
	keyHeaders []string
	models     []vendorModel
	// wireAt returns an empty request for a chat route, or nil.
	wireAt func(path string) wire
	list   func(r *http.Request) object
	// errorBody and misfit put a problem in its shape and in its words.
	errorBody    func(*problem) object
	misfit       func(misfit) *problem
	unknownModel func(name string) *problem
	// quota is given the script's code, since a vendor may have several such errors.
	quota                              func(code int) *problem
	noKey, wrongKey, tooLong, filtered *problem
}

// wire is a chat request in one API's form.
type wire interface {
	// read decodes the body, and fills in what is common to all APIs.
	read(*Request) error
	misfit(body []byte) *misfit
	check(vendorModel, http.Header) *problem
	answer(*stream, reply, vendorModel)
}

// problem is an error before it takes a vendor's shape.
type problem struct {
	status               int
	code, param, message string
	// retryAfter is in seconds, and empty where waiting does not help.
	retryAfter string
}

func invalid(format string, args ...any) *problem {
	return &problem{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func (p *problem) about(param, code string) *problem {
	p.param, p.code = param, code
	return p
}

// vendorAt returns the vendor that serves a path, or nil, and the path under its root.
func vendorAt(path string) (*vendor, string) {
	for _, v := range []*vendor{anthropicVendor(), openAIVendor(), azureVendor(), googleVendor(), openRouterVendor()} {
		if rest, found := strings.CutPrefix(path, v.root); found {
			return v, rest
		}
	}
	return nil, ""
}

func (s *Server) vendorChat(w http.ResponseWriter, r *http.Request, v *vendor, wire wire) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	key, refusal := v.authorize(r)
	request := Request{Vendor: v.name, Path: r.URL.Path, Authorization: key, Body: body, Stream: r.URL.Query().Get("alt") == "sse"}
	err = wire.read(&request)
	model, known := v.model(request.Model)
	if refusal == nil && err == nil && request.Model != "" && !known {
		refusal = v.unknownModel(request.Model)
	}
	var rejection *problem
	if refusal == nil {
		rejection = v.validate(wire, body, err, model, r.Header)
	}

	s.mu.Lock()
	if rejection != nil {
		s.rejections = append(s.rejections, r.URL.Path+": "+rejection.message)
	}
	if refusal = cmp.Or(refusal, rejection); refusal == nil && s.quirks.tooLong(request) {
		refusal = v.tooLong
	}
	if refusal != nil {
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		if responses, is := wire.(*responsesRequest); is && refusal == v.tooLong {
			responses.tooLong(w, v)
		} else {
			v.fail(w, refusal)
		}
		return
	}
	answer, fault := s.advance(request, r)
	s.mu.Unlock()

	switch out, err := answer.newStream(w, r); {
	case err != nil:
		v.fail(w, invalid("%v", err))
	case fault != nil:
		v.fail(w, v.scripted(fault))
	case answer.step.Tool == hangStep:
		s.hang(r)
	default:
		wire.answer(out, answer, model)
	}
}

func (v *vendor) validate(wire wire, body []byte, unread error, model vendorModel, header http.Header) *problem {
	if json.Valid(body) {
		if found := wire.misfit(body); found != nil {
			return v.misfit(*found)
		}
	}
	if unread != nil {
		return invalid("The request body is not valid: %v", unread)
	}
	if model.id == "" {
		return v.misfit(misfit{missingField, "model"})
	}
	return wire.check(model, header)
}

func (v *vendor) serveOther(w http.ResponseWriter, r *http.Request, path string) {
	_, refusal := v.authorize(r)
	route := r.Method + " " + path
	switch {
	// OpenRouter's list is public, so it proves nothing about a key.
	case route == "GET /models" && (refusal == nil || v.name == OpenRouter):
		writeJSON(w, http.StatusOK, v.list(r))
	case refusal != nil:
		v.fail(w, refusal)
	case route == "GET /key" && v.name == OpenRouter:
		writeJSON(w, http.StatusOK, object{"data": object{"label": "made-up", "usage": 0, "limit": nil, "is_free_tier": false}})
	default:
		v.fail(w, &problem{status: http.StatusNotFound, message: "modeltest does not serve " + r.Method + " " + r.URL.Path})
	}
}

func (v *vendor) authorize(r *http.Request) (string, *problem) {
	for _, name := range v.keyHeaders {
		want := VendorKey(v.name)
		if name == "Authorization" {
			want = "Bearer " + want
		}
		if key := r.Header.Get(name); key == want {
			return key, nil
		} else if key != "" {
			return key, v.wrongKey
		}
	}
	return "", v.noKey
}

func (v *vendor) model(name string) (vendorModel, bool) {
	if i := slices.IndexFunc(v.models, func(m vendorModel) bool { return m.id == name || m.alias != "" && m.alias == name }); i >= 0 {
		return v.models[i], v.models[i].output > 0
	}
	// The name of an Azure deployment says nothing of its model.
	return vendorModel{id: name, output: 128_000, efforts: everyEffort}, v.name == Azure && name != "missing"
}

func (v *vendor) scripted(fault *statusFault) *problem {
	switch {
	case fault.Kind == quotaKind:
		return v.quota(fault.Code)
	case fault.Kind == filterKind && v.filtered != nil:
		return v.filtered
	}
	return &problem{status: fault.Code, message: cmp.Or(fault.Message, "Overloaded"), retryAfter: strconv.Itoa(fault.RetryAfter)}
}

func (v *vendor) fail(w http.ResponseWriter, p *problem) {
	if p.retryAfter != "" && v.name != Google {
		w.Header().Set("Retry-After", p.retryAfter)
	}
	writeJSON(w, p.status, v.errorBody(p))
}

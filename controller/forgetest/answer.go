package forgetest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	// pageSize is tiny so that a client that reads only the first page fails.
	pageSize = 2
	restDocs = "https://docs.github.com/rest"
)

// answer is a whole response, which a fault can still replace.
type answer struct {
	status int
	header http.Header
	body   []byte
	// lost is hang or drop when nothing is to be sent.
	lost faultKind
}

// fields is a JSON object that is only ever written.
type fields map[string]any

func (a answer) outcome() string { return cmp.Or(string(a.lost), strconv.Itoa(a.status)) }

func (a answer) with(name, value string) answer {
	if value != "" {
		a.header.Set(name, value)
	}
	return a
}

func text(status int, body string) answer {
	return answer{status: status, header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}}, body: []byte(body)}
}

func encode(status int, value any) answer {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text(status, string(body)).with("Content-Type", "application/json; charset=utf-8")
}

func failure(status int, message string) answer { return documentedFailure(status, message, restDocs) }

func documentedFailure(status int, message, documentation string) answer {
	return encode(status, fields{"message": message, "documentation_url": documentation, "status": strconv.Itoa(status)})
}

func notFound() answer { return failure(http.StatusNotFound, "Not Found") }

// problem is one entry in the errors of a 422.
type problem struct {
	Resource string `json:"resource"`
	Field    string `json:"field,omitempty"`
	Code     string `json:"code"`
	Message  string `json:"message,omitempty"`
}

func (p *problem) Error() string { return cmp.Or(p.Message, p.Field+" is "+p.Code) }

func (p *problem) answer() answer {
	return encode(http.StatusUnprocessableEntity,
		fields{"message": "Validation Failed", "errors": []*problem{p}, "documentation_url": restDocs, "status": "422"})
}

// conditional gives a successful GET an ETag, and answers 304 to a client that has it.
func conditional(r *request, a answer) answer {
	if r.Method != http.MethodGet || a.status != http.StatusOK {
		return a
	}
	// The tag covers the body alone: a full page keeps its tag when a later page appears.
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(a.body))
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		a = answer{status: http.StatusNotModified, header: http.Header{}}
	}
	return a.with("ETag", "W/"+tag)
}

// paginate returns the page that was asked for, and its Link header.
func paginate(r *request, all []fields) (page []fields, links string) {
	query := r.URL.Query()
	size := pageSize
	if query.Get("per_page") == "1" {
		size = 1
	}
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	last := (len(all) + size - 1) / size

	var parts []string
	link := func(relation string, to int) {
		query.Set("page", strconv.Itoa(to))
		parts = append(parts, fmt.Sprintf("<http://%s%s?%s>; rel=%q", r.Host, r.URL.EscapedPath(), query.Encode(), relation))
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	if number > 1 {
		link("prev", number-1)
		link("first", 1)
	}
	page = []fields{}
	if number <= last {
		page = all[(number-1)*size : min(number*size, len(all))]
	}
	return page, strings.Join(parts, ", ")
}

func list(r *request, all []fields) answer {
	page, links := paginate(r, all)
	return encode(http.StatusOK, page).with("Link", links)
}

// countedList puts the page under a key of the envelope, beside total_count.
func countedList(r *request, envelope fields, key string, all []fields) answer {
	page, links := paginate(r, all)
	envelope[key], envelope["total_count"] = page, len(all)
	return encode(http.StatusOK, envelope).with("Link", links)
}

// orNull makes JSON's null of a zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

const bytesOnPage = 128 << 10

// fileView is a page of one of a run's files: a transcript's Turns, or else Text.
type fileView struct {
	Run        *record.Run
	Name, Text string
	Turns      []turn
	Pager      pager
	// End links to the last page, where a log says what went wrong.
	End string
}

type turn struct {
	Time time.Time `json:"time"`
	agent.Event
	Arguments []argument `json:"-"`
}

type argument struct{ Name, Value string }

// openRegular refuses what could keep a request waiting, such as a pipe.
func openRegular(folder *os.Root, name string) (*os.File, int64, error) {
	info, err := folder.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("the run has no file %q", name)
	}
	file, err := folder.Open(name)
	return file, info.Size(), err
}

func (s *Server) filePage(r *http.Request) (page, error) {
	run, folder, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	defer folder.Close()
	query := r.URL.Query()
	view := &fileView{Run: run, Name: query.Get("name")}
	file, size, err := openRegular(folder, view.Name)
	if err != nil {
		return page{}, notFound{err}
	}
	defer file.Close()
	from := min(int64(numberIn(query, "from")), size)
	data, err := io.ReadAll(io.NewSectionReader(file, from, min(bytesOnPage, size-from)))
	if cut := bytes.LastIndexByte(data, '\n'); cut >= 0 && from+bytesOnPage < size {
		data = data[:cut+1]
	}
	to := from + int64(len(data))
	view.Pager.Label = fmt.Sprintf("Bytes %d to %d of %d", from, to, size)
	if from > 0 {
		view.Pager.Previous = linkTo(query, "from", max(0, from-bytesOnPage))
	}
	if to < size {
		view.Pager.Next, view.End = linkTo(query, "from", to), linkTo(query, "from", max(to, size-bytesOnPage))
	}
	if path.Base(view.Name) == "transcript.jsonl" {
		view.Turns = turnsOf(data)
	} else if view.Text = string(data); path.Ext(view.Name) == ".log" {
		view.Text = ansi.Strip(view.Text)
	}
	p := page{Title: view.Name, File: view}
	if !run.State.Ended() {
		p.Poll = 2
	}
	return p, err
}

// turnsOf keeps a line that a page or a crash cut short, as it is.
func turnsOf(transcript []byte) (turns []turn) {
	for line := range bytes.Lines(transcript) {
		var t turn
		if json.Unmarshal(line, &t) != nil {
			t.Event = agent.Event{Kind: "part of a line", Text: string(line)}
		}
		t.Arguments, t.Text = argumentsOf(t.Args), strings.TrimSuffix(t.Text, "\n")
		turns = append(turns, t)
	}
	return turns
}

// argumentsOf keeps the model's order, and unquotes strings so that code reads as code.
func argumentsOf(encoded json.RawMessage) (all []argument) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	if start, err := decoder.Token(); err == nil && start != json.Delim('{') {
		return []argument{{"arguments", string(encoded)}}
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		text := string(value)
		_ = json.Unmarshal(value, &text) // Anything else stays JSON.
		all = append(all, argument{fmt.Sprint(name), text})
	}
	return all
}

package redact

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWriterAgreesWithStringHoweverItIsChunked(t *testing.T) {
	r := New(madeUp, "first line\nsecond line\nthird line", "abababab")
	inLine := []string{madeUp, "abab", " ", "é", "ghp_" + noise(36), "sk-" + noise(40), "https://u:" + noise(14) + "@a.io/", privateKey(`\n`), "Authorization: Basic " + noise(20), strings.Repeat("filler ", 40)}
	withLines := append([]string{"\n", "\r\n", "first line\n", "first line\nsecond line\nthird line", privateKey("\n"), privateKey("\n")[:97]}, inLine...)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		pieces, count, largest := withLines, 40, 1+random.IntN(200)
		if seed%100 == 0 {
			pieces, count, largest = inLine, 12_000, 50_000 // one line, longer than the writer holds
		}
		var input, output strings.Builder
		for range count {
			input.WriteString(pieces[random.IntN(len(pieces))])
		}
		w := r.Writer(&output)
		for rest := input.String(); rest != ""; {
			n := min(1+random.IntN(largest), len(rest))
			if _, err := io.WriteString(w, rest[:n]); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := w.Close(); err != nil || output.String() != r.String(input.String()) || strings.Contains(output.String(), madeUp) {
			t.Fatalf("seed %d: the stream differs from String (error %v)", seed, err)
		}
		if strings.Count(output.String(), "\n") != strings.Count(input.String(), "\n") {
			t.Fatalf("seed %d: the line count changed", seed)
		}
	}
}

func TestWriterHoldsLittleBack(t *testing.T) {
	var output strings.Builder
	w := New(madeUp).Writer(&output)
	if _, err := io.WriteString(w, "done\nhalf"); err != nil || output.String() != "done\n" {
		t.Fatalf("passed on %q, error %v", &output, err)
	}
	if _, err := w.Write(make([]byte, 4<<20)); err != nil || output.Len() < 3<<20 {
		t.Fatalf("passed on %d bytes of an endless line, error %v", output.Len(), err)
	}
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	reader, pipe := io.Pipe()
	reader.Close()
	w := New().Writer(pipe)
	if _, err := io.WriteString(w, "line\n"); !errors.Is(err, io.ErrClosedPipe) || !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWriter(b *testing.B) {
	const line = "npm http fetch GET 200 https://registry.acme.io/task-runner/-/task-runner-1.2.3.tgz 41ms (cache miss)\n"
	log := []byte(strings.Repeat(line, 16<<20/len(line)))
	r := New(madeUp, noise(40), "another-made-up-value")
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		w := r.Writer(io.Discard)
		if _, err := w.Write(log); err != nil || w.Close() != nil {
			b.Fatal(err)
		}
	}
}

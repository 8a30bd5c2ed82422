package process

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// maxLine is the length at which a line of a provider's output is cut, to bound memory. It is large because
	// providers do log lines of 3 MB.
	maxLine = 8 << 20
	// maxCrashLines is how many lines of a provider's stack trace are kept, the same number as in Terraform.
	maxCrashLines = 100
	maxCrashLine  = 4 << 10
)

// lineSplittingWriter splits what is written to it into lines, and passes each line to every non-nil function in emit.
type lineSplittingWriter struct {
	emit    []func(line []byte)
	pending []byte
}

func (w *lineSplittingWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		w.pending = append(w.pending, text[:min(len(text), maxLine-len(w.pending))]...)
		if !ended {
			break
		}
		for _, emit := range w.emit {
			if emit != nil {
				emit(w.pending)
			}
		}
		w.pending = w.pending[:0]
	}
	return len(data), nil
}

// crashRecorder captures the stack trace of a provider that crashes. It keeps the lines of the provider's standard
// error, beginning with the most recent line that starts with "panic:" or "fatal error:".
type crashRecorder struct {
	mu    sync.Mutex
	lines []string
}

func (r *crashRecorder) observeStderrLine(line []byte) {
	opens := bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))
	isJSONLog := bytes.HasPrefix(line, []byte(`{"@`))
	isTextLog := bytes.HasPrefix(line, []byte("[")) && !bytes.HasPrefix(line, []byte("[signal "))
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case opens:
		r.lines = r.lines[:0]
	case len(r.lines) == 0 || len(r.lines) >= maxCrashLines:
		return
	case isJSONLog || isTextLog:
		// Skip log lines. Other goroutines keep logging for a moment after a panic, and their entries can hold secrets.
		return
	}
	r.lines = append(r.lines, string(line[:min(len(line), maxCrashLine)]))
}

func (r *crashRecorder) stackTrace() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.lines, "\n")
}

package process

import (
	"bytes"
	"strings"
	"sync"
)

const (
	// maxLine bounds memory under a flood. A longer line is cut; providers do log lines of 3 MB.
	maxLine = 8 << 20
	// maxCrashLines is as much of a stack trace as the engines keep.
	maxCrashLines = 100
	maxCrashLine  = 4 << 10
)

// lineWriter cuts one stream into lines for its non-nil listeners.
type lineWriter struct {
	emit    []func(line []byte)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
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

// crashRecorder keeps a provider's standard error from the latest line that opens a Go crash.
type crashRecorder struct {
	mu    sync.Mutex
	lines []string
}

func (r *crashRecorder) observe(line []byte) {
	opens := bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case opens:
		r.lines = r.lines[:0]
	case len(r.lines) == 0 || len(r.lines) >= maxCrashLines:
		return
	case bytes.HasPrefix(line, []byte(`{"@`)) || bytes.HasPrefix(line, []byte("[")) && !bytes.HasPrefix(line, []byte("[signal ")):
		// Other goroutines log on for a moment, and their entries can hold secrets.
		return
	}
	r.lines = append(r.lines, string(line[:min(len(line), maxCrashLine)]))
}

func (r *crashRecorder) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.lines, "\n")
}

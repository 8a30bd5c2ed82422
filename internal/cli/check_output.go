package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/term"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// printSourceError uses HCL's own printer, whose layout the engines share.
func printSourceError(w io.Writer, source *check.SourceError, style report.Terminal) error {
	var text strings.Builder
	diags := source.Diagnostics[:min(len(source.Diagnostics), maxProblems)]
	if err := hcl.NewDiagnosticTextWriter(&text, source.Files, uint(style.Width), false).WriteDiagnostics(diags); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+report.Printable(strings.ReplaceAll(text.String(), "\r\n", "\n")))
	return err
}

// progress is one line on a terminal that is rewritten, or a line now and then in a log.
type progress struct {
	w io.Writer
	// module opens the line when several are checked.
	module     string
	isTerminal bool
	next       time.Time
	shown      bool
}

const (
	progressDelay    = time.Second
	terminalInterval = 100 * time.Millisecond
	logInterval      = 15 * time.Second
	eraseLine        = "\r\x1b[K"
)

func newProgress(w io.Writer) *progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{w: w, isTerminal: true, next: time.Now().Add(progressDelay)}
	}
	return &progress{w: w, next: time.Now().Add(logInterval)}
}

func (p *progress) show(done, total int) {
	if time.Now().Before(p.next) {
		return
	}
	line := fmt.Sprintf("tfwitness: %schecked %d of %d resources, outputs and local values", p.module, done, total)
	if p.isTerminal {
		p.next = time.Now().Add(terminalInterval)
		p.shown = true
		line = eraseLine + line
	} else {
		p.next, line = time.Now().Add(logInterval), line+"\n"
	}
	_, _ = io.WriteString(p.w, line)
}

func (p *progress) clear() {
	if p.shown {
		_, _ = io.WriteString(p.w, eraseLine)
	}
}

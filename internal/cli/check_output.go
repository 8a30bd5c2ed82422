package cli

import (
	"io"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// printSourceError prints the errors in a module's source with HCL's own printer, so that they look like Terraform's.
func printSourceError(w io.Writer, sourceErr *check.SourceError, style report.TerminalPrinter) error {
	var text strings.Builder
	diags := sourceErr.Diagnostics[:min(len(sourceErr.Diagnostics), maxProblems)]
	if err := hcl.NewDiagnosticTextWriter(&text, sourceErr.Files, uint(style.Width), false).WriteDiagnostics(diags); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+report.EscapeControlCharacters(strings.ReplaceAll(text.String(), "\r\n", "\n")))
	return err
}

// On a terminal, the check command starts to show its progress after checkProgressDelay. When its output goes to a log
// instead, it prints one line of progress every checkLogInterval.
const (
	checkProgressDelay = time.Second
	checkLogInterval   = 15 * time.Second
)

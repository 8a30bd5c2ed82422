package cli

import (
	"io"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// printSourceError prints the errors in a module's source with HCL's own printer, so that they look like
// Terraform's.
func printSourceError(w io.Writer, source *check.SourceError, style report.TerminalPrinter) error {
	var text strings.Builder
	diags := source.Diagnostics[:min(len(source.Diagnostics), maxProblems)]
	if err := hcl.NewDiagnosticTextWriter(&text, source.Files, uint(style.Width), false).WriteDiagnostics(diags); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+report.EscapeControlCharacters(strings.ReplaceAll(text.String(), "\r\n", "\n")))
	return err
}

// The check command shows its progress on a terminal after checkProgressDelay, and in a log once in each
// checkLogInterval.
const (
	checkProgressDelay = time.Second
	checkLogInterval   = 15 * time.Second
)

package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

const (
	// maxAnnotations is the greatest number of error annotations that GitHub Actions shows for one step. The same limit
	// applies separately to warnings.
	maxAnnotations = 10
	// maxSummarySize is the size above which GitHub drops a step's summary altogether.
	maxSummarySize = 1 << 20
)

// WriteGitHubAnnotations writes a GitHub Actions annotation for each error and warning, up to the number that GitHub
// shows. Findings from one line of source share an annotation.
func WriteGitHubAnnotations(w io.Writer, r *Report) error {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	grave, _ := separateNotesFromErrorsAndWarnings(r.Findings)
	written := map[finding.Severity]int{}
	for _, f := range groupBySourceLine(grave) {
		e := f[0]
		written[e.Severity]++
		if written[e.Severity] > maxAnnotations {
			continue
		}
		var properties []string
		if file, line := e.fileAndLineForAnnotation(); file != "" {
			properties = append(properties, "file="+property.Replace(escapeToSingleLine(file)))
			if line > 0 {
				properties = append(properties, "line="+strconv.Itoa(line))
			}
		}
		properties = append(properties, "title="+property.Replace(escapeToSingleLine("tfwitness "+string(e.Kind))))
		text := phrase.Shorten(joinParagraphs([]string{r.findingAsPlainText(e), escapeToSingleLine(f.sentenceNamingOtherResources(shortList))}), maxBlock) + "\n\nSee " + escapeToSingleLine(e.Kind.DocumentationURL())
		fmt.Fprintf(&out, "::%s %s::%s\n", e.Severity, strings.Join(properties, ","), message.Replace(text))
	}

	_, err := io.WriteString(w, out.String())
	return err
}

// AppendGitHubStepSummary adds the Markdown report to a step's summary file in a single write, since
// parallel runs share the file.
func AppendGitHubStepSummary(path string, r *Report) error {
	summary := bytes.NewBufferString("\n")
	if err := WriteMarkdown(summary, r); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size()+int64(summary.Len()) > maxSummarySize {
		return errors.New("it has reached GitHub's limit of 1 MiB")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(summary.Bytes())
	return errors.Join(err, file.Close())
}

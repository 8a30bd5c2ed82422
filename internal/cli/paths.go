package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// reportFile is a file that the user asked for with --report, and its format.
type reportFile struct {
	path   string
	format report.FormatWriter
	// isPerModule is set if the --report path contained the placeholder {root}. Each root module then writes its own
	// report file.
	isPerModule bool
}

func (f reportFile) write(found *report.Report) error {
	return report.WriteFile(f.path, func(w io.Writer) error { return f.format(w, found) })
}

// expandAndCheckPathOptions fills in placeholders such as {root} in every path option, and checks that the reports
// can be written.
func (r *commandRun) expandAndCheckPathOptions() error {
	s := r.settings
	for _, path := range []*string{&s.HistoryDir, &s.CacheDir, &s.Baseline, &s.BugReports} {
		*path = r.expandPathPlaceholders(*path)
	}
	for _, pattern := range s.Reports {
		isPerModule := strings.Contains(pattern, "{root}")
		// `tfwitness report` merges the reports of several root modules, so it does not write to a path with the
		// placeholder {root}. Such a path is meant for the report of a single root module.
		if r.task.command == reportCommand && isPerModule {
			continue
		}
		path := r.expandPathPlaceholders(pattern)
		format, err := chooseReportFormatAndCheckPath(path, path != pattern)
		if err != nil {
			return fmt.Errorf("cannot write the report %s: %w", path, err)
		}
		r.reports = append(r.reports, reportFile{path, format, isPerModule})
	}
	if isPathSetAndNotOff(s.BugReports) {
		if err := createFolderAndCheckWritable(filepath.Join(s.BugReports, "report")); err != nil {
			return fmt.Errorf("cannot write bug reports into %s: %w", s.BugReports, err)
		}
	}
	return nil
}

func isPathSetAndNotOff(path string) bool {
	return path != "" && path != settings.Off
}

// createFolderAndCheckWritable creates the folder for a file, and checks that the file could be written there.
func createFolderAndCheckWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return report.CheckWritable(path)
}

// chooseReportFormatAndCheckPath returns the format that a report file's extension selects, and checks that the file
// can be written. It creates missing folders only if the path had placeholders such as {root}. In a path without
// placeholders, a missing folder is more likely a typing mistake.
func chooseReportFormatAndCheckPath(path string, hadPlaceholders bool) (report.FormatWriter, error) {
	format, err := report.FormatForFileName(path)
	if err != nil {
		return nil, err
	}
	if unknown := regexp.MustCompile(`\{\w+\}`).FindString(filepath.Base(path)); unknown != "" {
		return nil, fmt.Errorf("%s is not one of {repo}, {root}, {workspace} and {command}", unknown)
	}
	if hadPlaceholders {
		return format, createFolderAndCheckWritable(path)
	}
	return format, report.CheckWritable(path)
}

func (r *commandRun) expandPathPlaceholders(path string) string {
	name := r.root.Name
	if name == "." {
		name = "_"
	}
	flatten := strings.NewReplacer("/", "__", `\`, "__", ":", "").Replace
	return strings.NewReplacer(
		"{repo}", r.root.Top,
		"{root}", flatten(name),
		"{workspace}", flatten(cmp.Or(r.task.workspace, "default")),
		"{command}", r.task.command,
	).Replace(path)
}

func (r *commandRun) writeReports(found *report.Report) []error {
	var problems []error
	for _, file := range r.reports {
		write := file.write
		if test := r.app.acceptanceTest; test != nil {
			write = func(found *report.Report) error { return test.addToReport(file, found) }
		}
		if err := write(found); err != nil {
			problems = append(problems, fmt.Errorf("cannot write the report %s: %w", file.path, err))
		}
	}
	if isPathSetAndNotOff(r.settings.BugReports) {
		for _, bug := range found.ProviderBugReports() {
			path := filepath.Join(r.settings.BugReports, bug.FileName())
			if err := report.WriteFile(path, bug.Write); err != nil {
				problems = append(problems, fmt.Errorf("cannot write the bug report %s: %w", path, err))
			}
		}
	}
	return problems
}

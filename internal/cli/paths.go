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

// reportFile is a report that was asked for.
type reportFile struct {
	path   string
	format report.Format
}

// preparePaths fills the placeholders in every path option, and tests the report paths.
func (r *run) preparePaths() error {
	s := r.settings
	for _, path := range []*string{&s.HistoryDir, &s.CacheDir, &s.Baseline, &s.BugReports} {
		*path = r.expand(*path)
	}
	for _, pattern := range s.Reports {
		// Such a path is meant for the runs whose reports are being merged.
		if r.task.command == reportCommand && strings.Contains(pattern, "{root}") {
			continue
		}
		path := r.expand(pattern)
		format, err := prepareReport(path, path != pattern)
		if err != nil {
			return fmt.Errorf("cannot write the report %s: %w", path, err)
		}
		r.reports = append(r.reports, reportFile{path, format})
	}
	if isOn(s.BugReports) {
		if err := prepareFolder(s.BugReports); err != nil {
			return fmt.Errorf("cannot write bug reports into %s: %w", s.BugReports, err)
		}
	}
	return nil
}

func isOn(path string) bool {
	return path != "" && path != settings.Off
}

func prepareFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return report.CheckWritable(filepath.Join(dir, "report"))
}

// prepareReport creates folders only for a path that varies. In a fixed path, a missing folder
// is more likely a slip.
func prepareReport(path string, varies bool) (report.Format, error) {
	format, err := report.FormatOf(path)
	if err != nil {
		return nil, err
	}
	if unknown := regexp.MustCompile(`\{\w+\}`).FindString(filepath.Base(path)); unknown != "" {
		return nil, fmt.Errorf("%s is not one of {repo}, {root}, {workspace} and {command}", unknown)
	}
	if varies {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
	}
	return format, report.CheckWritable(path)
}

func (r *run) expand(path string) string {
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

func (r *run) writeReports(found *report.Report) []error {
	var problems []error
	for _, file := range r.reports {
		if err := report.WriteFile(file.path, func(w io.Writer) error { return file.format(w, found) }); err != nil {
			problems = append(problems, fmt.Errorf("cannot write the report %s: %w", file.path, err))
		}
	}
	if isOn(r.settings.BugReports) {
		for _, bug := range found.BugReports() {
			path := filepath.Join(r.settings.BugReports, bug.FileName())
			if err := report.WriteFile(path, bug.Write); err != nil {
				problems = append(problems, fmt.Errorf("cannot write the bug report %s: %w", path, err))
			}
		}
	}
	return problems
}

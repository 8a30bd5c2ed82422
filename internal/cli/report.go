package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding/accept"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

const (
	reportCommand = "report"
	// standardInput is the file name that means "read standard input".
	standardInput = "-"
)

func (a *tfwitnessCLI) newReportCommand() *cobra.Command {
	var baseline string
	command := &cobra.Command{
		Use:   reportCommand + " FILE...",
		Short: "Merge and convert JSON reports",
		Long: `Merge JSON reports, print their findings, and apply the accept rules and --fail-on.

If FILE is a folder, every .json file below it is read. Use - for standard input.`,
		Example: `  tfwitness report reports/ --report all.sarif --report comment.md
  tfwitness report reports/ --write-baseline baseline.json`,
		Args: requireFileArguments("JSON report"),
		RunE: func(_ *cobra.Command, names []string) error { return a.mergeAndPublishReportFiles(names, baseline) },
	}
	command.Flags().StringVar(
		&baseline,
		"write-baseline",
		"",
		"accept the findings by adding them to the baseline in `FILE`, and remove its entries for faults that are gone",
	)
	return command
}

func requireFileArguments(fileDescription string) cobra.PositionalArgs {
	return func(command *cobra.Command, names []string) error {
		if len(names) == 0 {
			return fmt.Errorf("%s needs at least one %s, or - for standard input", command.Name(), fileDescription)
		}
		return nil
	}
}

// newCommandRunInWorkingDir calls newCommandRun with the working directory as the root module. It is for commands that are
// given no module folder, such as `tfwitness report`.
func (a *tfwitnessCLI) newCommandRunInWorkingDir(command commandInfo) (*commandRun, error) {
	var err error
	if command.root, err = os.Getwd(); err != nil {
		return nil, err
	}
	return a.newCommandRun(command)
}

func (a *tfwitnessCLI) openFileOrStdin(name string) (io.ReadCloser, error) {
	if name == standardInput {
		return io.NopCloser(a.stdin), nil
	}
	return os.Open(name)
}

func (a *tfwitnessCLI) mergeAndPublishReportFiles(reportPaths []string, baselinePath string) error {
	r, err := a.newCommandRunInWorkingDir(commandInfo{command: reportCommand, noBaseline: baselinePath != ""})
	if err != nil {
		return err
	}
	if reportPaths, err = listReportFiles(reportPaths); err != nil {
		return err
	}
	reports := make([]*report.Report, len(reportPaths))
	for i, name := range reportPaths {
		if reports[i], err = a.readReport(name); err != nil {
			return err
		}
	}
	merged := report.Merge(tfwitnessVersion(), reports)
	r.accepts.ApplyToMergedReport(merged)
	if baselinePath != "" {
		if err := r.writeBaseline(baselinePath, merged); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(a.stderr, report.EscapeControlCharacters("tfwitness: wrote the baseline "+baselinePath+"."))
	}
	a.status = r.publishReport(merged, exitOK)
	return nil
}

// listReportFiles returns the report files to read, with each folder replaced by the .json files below it. A file that
// is named twice is listed once.
func listReportFiles(filesOrFolders []string) ([]string, error) {
	var files []string
	for _, name := range filesOrFolders {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			files = append(files, filepath.Clean(name))
			continue
		}
		found, err := doublestar.Glob(os.DirFS(name), "**/*.json", doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", name, err)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no .json report", name)
		}
		for _, file := range found {
			files = append(files, filepath.Join(name, file))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (a *tfwitnessCLI) readReport(name string) (*report.Report, error) {
	input, err := a.openFileOrStdin(name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	text, err := textfile.ReadAll(input, name, report.MaxFileMiB)
	if err != nil {
		return nil, err
	}
	parsed, err := report.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSON report: %w", name, err)
	}
	return parsed, nil
}

func (r *commandRun) writeBaseline(path string, merged *report.Report) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	baseline, err := accept.ReadBaseline(r.root, path)
	if errors.Is(err, fs.ErrNotExist) {
		baseline, err = accept.NewBaseline(r.root, path), nil
	}
	if err != nil {
		return err
	}
	baseline.UpdateFromReport(merged)
	if err := report.WriteFile(path, baseline.Write); err != nil {
		return fmt.Errorf("cannot write the baseline %s: %w", path, err)
	}
	return nil
}

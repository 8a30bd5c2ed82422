package remedy_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/whytest"
)

var rewritesGoldenFiles = flag.Bool("update", false, "rewrite the fixed files in testdata with what the tests produce")

// TestFixes runs each folder of testdata, which is named after a kind of cause. Each archive in it holds:
//
//   - the source, in which «old|new» marks an edit that was made after the last commit;
//   - the file plan, in the form that package whytest reads;
//   - the file fixes, with a line for each fix that is proposed;
//   - under fixed/, each file as it is once all those fixes are made.
func TestFixes(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*/*.txtar")
	if len(archives) == 0 {
		t.Fatal("there are no archives")
	}
	for _, name := range archives {
		t.Run(strings.TrimPrefix(filepath.ToSlash(name), "testdata/"), func(t *testing.T) {
			t.Parallel()
			want, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			archive := txtar.Parse(want)
			archive.Files = slices.DeleteFunc(archive.Files, func(file txtar.File) bool { return file.Name == "fixes" || strings.HasPrefix(file.Name, "fixed/") })
			archive.Files = append(archive.Files, proposeAndMakeFixes(t, archive.Files)...)
			got := txtar.Format(archive)
			if *rewritesGoldenFiles {
				_ = os.WriteFile(name, got, 0o644)
			} else if string(got) != string(want) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func proposeAndMakeFixes(t *testing.T, files []txtar.File) []txtar.File {
	planAt := slices.IndexFunc(files, func(file txtar.File) bool { return file.Name == "plan" })
	committed, current := whytest.SplitMarkedEditsIntoOldAndNew(string(txtar.Format(&txtar.Archive{Files: files[:planAt]})))
	folder := whytest.NewTempRootModuleFolder(t)
	folder.WriteAndCommitTxtarFiles(committed)
	folder.WriteTxtarFiles(current)
	explanation := why.Explain(t.Context(), why.Options{
		Project: folder.LoadWithPlan(string(files[planAt].Data), nil), History: history.Open(history.FileLocation{}),
		HasAPI: func(string) bool { return true }, Policy: redact.ValueDisplayPolicy{Secrets: &redact.Secrets{}},
	}, &finding.Result{})

	var lines strings.Builder
	var edits []edit.Edit
	for _, fix := range explanation.Fixes {
		verdict := string(fix.Safety)
		if fix.Obstacle != nil {
			verdict = "by hand, because " + fix.Obstacle.Error()
		}
		fmt.Fprintf(&lines, "%s: %s: %s\n", fix.Subject, fix.Action, verdict)
		edits = append(edits, fix.Edits...)
	}
	results := []txtar.File{{Name: "fixes", Data: []byte(lines.String())}}
	for _, name := range edit.NamesOfEditedFiles(edits) {
		file := explanation.Files[name]
		results = append(results, txtar.File{Name: "fixed/" + name, Data: edit.Apply(file.Text, file.WithTerraformFmtSpacingEdits(edits))})
	}
	return results
}

package fix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/fix"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

func TestTheNextRunUndoesWhatAKilledOneLeft(t *testing.T) {
	const original = "a = \"old\"\nb = \"new\"\npin = \"hunter2\"\n"
	edits := []edit.Edit{{Start: 4, End: 9, Text: `"new"`}, {Start: len(original), End: len(original), Text: "\nmoved {\n}\n"}}
	for name, test := range map[string]struct{ old, byUser, want string }{
		"nothing happened since":    {"", "", original},
		"the user added lines":      {"a =", "x = \"new\"\n\na =", "x = \"new\"\n\n" + original},
		"the user realigned a line": {"a =", "a   =", strings.Replace(original, "a =", "a   =", 1)},
		"the user chose a value":    {`a = "new"`, `a = "mine"`, strings.Replace(original, "old", "mine", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			root, journals := t.TempDir(), t.TempDir()
			file := filepath.Join(root, "main.tf")
			if err := os.WriteFile(file, []byte("\ufeff"+original), 0o640); err != nil {
				t.Fatal(err)
			}
			killed, _ := fix.OpenUndoJournal(journals, root)
			if err := killed.WriteUndoableEdits([]fix.EditsToFile{{Name: "main.tf", Text: []byte(original), Edits: edits}}); err != nil {
				t.Fatal(err)
			}
			killed.Close()
			records, _ := filepath.Glob(filepath.Join(journals, "*.json"))
			if record, _ := os.ReadFile(records[0]); strings.Contains(string(record), "hunter2") {
				t.Errorf("the journal holds a line that was not edited: %s", record)
			}
			edited, _ := os.ReadFile(file)
			_ = os.WriteFile(file, []byte(strings.Replace(string(edited), test.old, test.byUser, 1)), 0o640)

			next, _ := fix.OpenUndoJournal(journals, root)
			defer next.Close()
			_, err := next.UndoAllTemporaryEdits()
			got, _ := os.ReadFile(file)
			info, _ := os.Stat(file)
			if err != nil || string(got) != "\ufeff"+test.want || info.Mode().Perm() != 0o640 || fix.HasEditsFromUnfinishedFixRun(journals, root) {
				t.Errorf("got %q with mode %v: %v", got, info.Mode(), err)
			}
		})
	}
}

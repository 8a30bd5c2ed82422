package history_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/watch/history"
)

// The file is what version 1 stored after applying a legacy_thing with the id a and an account.
func TestReadsVersion1WhereItWasKept(t *testing.T) {
	stored, err := os.ReadFile("testdata/version-1.json")
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ dir, earlier string }{
		"in the data folder":  {"", ".terraform/tfwitness/history/default.json"},
		"below --history-dir": {"kept", "kept/a172cedcae47474b/default.json"},
	} {
		t.Run(name, func(t *testing.T) {
			root, state := t.TempDir(), t.TempDir()
			t.Setenv("XDG_STATE_HOME", state)
			earlier, dir := filepath.Join(root, test.earlier), ""
			if test.dir != "" {
				dir, state = filepath.Join(root, test.dir), root
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(earlier), 0o755), os.WriteFile(earlier, stored, 0o644)); err != nil {
				t.Fatal(err)
			}
			place := history.PlaceOf(engine.Parse([]string{"apply"}, nil, root), "app", dir)
			history.Open(place).RecordApply(history.Apply{Applied: &history.Objects{}})
			if err := os.Remove(earlier); err != nil || !strings.HasPrefix(place.File, state) {
				t.Fatalf("it is kept at %s: %v", place.File, err)
			}
			if written, known := history.Open(place).Of("legacy_thing\x00a"); !known || !written.Sets(".account") || written.Sets(".size") {
				t.Errorf("got %v, %v", written, known)
			}
		})
	}
}

func TestObjectsWithOneKeyKeepWhatIsTrueOfBoth(t *testing.T) {
	place := history.Place{File: filepath.Join(t.TempDir(), "history.json")}
	applied := &history.Objects{}
	applied.Add("secret-id", history.Written{Set: []string{".a", ".b"}})
	applied.Add("secret-id", history.Written{Set: []string{".b"}, Empty: []string{".c"}})
	history.Open(place).RecordApply(history.Apply{Applied: applied})
	written, _ := history.Open(place).Of("secret-id")
	if stored, _ := os.ReadFile(place.File); written.Sets(".a") || !written.Sets(".b") || !written.Empties(".c") || strings.Contains(string(stored), "secret") {
		t.Errorf("got %v from %s", written, stored)
	}
}

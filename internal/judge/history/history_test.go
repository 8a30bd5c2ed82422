package history_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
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
			place := history.LocateHistoryFile(engine.Parse([]string{"apply"}, nil, root), "app", dir)
			history.Open(place).RecordApply(history.ApplyOutcome{Applied: &history.RemoteObjectRecords{}})
			if err := os.Remove(earlier); err != nil || !strings.HasPrefix(place.File, state) {
				t.Fatalf("it is kept at %s: %v", place.File, err)
			}
			if written, known := history.Open(place).ArgumentsSetByLastApply("legacy_thing\x00a"); !known || !written.HasNonEmptyArgument(".account") || written.HasNonEmptyArgument(".size") {
				t.Errorf("got %v, %v", written, known)
			}
		})
	}
}

func TestObjectsWithOneKeyKeepWhatIsTrueOfBoth(t *testing.T) {
	place := history.FileLocation{File: filepath.Join(t.TempDir(), "history.json")}
	applied := &history.RemoteObjectRecords{}
	applied.Add("secret-id", history.ConfiguredArgumentNames{Set: []string{".a", ".b"}}, "1111", nil)
	applied.Add("secret-id", history.ConfiguredArgumentNames{Set: []string{".b"}, Empty: []string{".c"}}, "2222", nil)
	history.Open(place).RecordApply(history.ApplyOutcome{Applied: applied})
	written, _ := history.Open(place).ArgumentsSetByLastApply("secret-id")
	if stored, _ := os.ReadFile(place.File); written.HasNonEmptyArgument(".a") || !written.HasNonEmptyArgument(".b") || !written.HasEmptyArgument(".c") || strings.Contains(string(stored), "secret") {
		t.Errorf("got %v from %s", written, stored)
	}
}

func TestOnlyOurOwnOldPlansAreRemoved(t *testing.T) {
	dir := t.TempDir()
	const day = 24 * time.Hour
	const ours = `{"format":1,"findings":null}`
	files := []struct {
		name, content string
		age           time.Duration
		stays         bool
	}{
		{strings.Repeat("a", 64) + ".json", ours, 31 * day, false},
		{strings.Repeat("b", 64) + ".json", ours, 29 * day, true},
		{strings.Repeat("c", 64) + ".json", `{"format_version":"1.2"}`, 31 * day, true},
		{"release-12.json", ours, 31 * day, true},
		{"README.md", "Our plans.", 31 * day, true},
	}
	plan := filepath.Join(dir, "saved")
	err := errors.Join(os.Mkdir(filepath.Join(dir, "plans"), 0o755), os.WriteFile(plan, []byte("a plan"), 0o644))
	for _, file := range files {
		path := filepath.Join(dir, "plans", file.name)
		err = errors.Join(err, os.WriteFile(path, []byte(file.content), 0o644), os.Chtimes(path, time.Time{}, time.Now().Add(-file.age)))
	}
	if err != nil {
		t.Fatal(err)
	}
	history.Open(history.FileLocation{File: filepath.Join(dir, "history.json")}).StoreFindingsOfSavedPlan(plan, nil)
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, "plans", file.name)); (err == nil) != file.stays {
			t.Errorf("%s: %v", file.name, err)
		}
	}
}

// The file is what a release without state marks stored, after an apply that lost size = 3. Never edit it.
func TestKeepsFailuresThatWereStoredWithoutCircumstances(t *testing.T) {
	const key = "legacy_thing\x00a"
	place := history.FileLocation{File: filepath.Join(t.TempDir(), "history.json"), Earlier: "testdata/with-failures.json"}
	history.Open(place).RecordApply(history.ApplyOutcome{Applied: &history.RemoteObjectRecords{}})

	migrated := history.Open(history.FileLocation{File: place.File})
	lost := history.AttemptedAttributeChange{ProviderVersion: "1.0.0", Path: cty.GetAttrPath("size"), Written: cty.NumberIntVal(3), Stored: cty.Zero}
	if met, failed := migrated.FindEarlierFailureOfChange(key, lost); !failed || met.Untried || met.Own != "" {
		t.Errorf("got %+v, %v", met, failed)
	}
	if written, _ := migrated.ArgumentsSetByLastApply(key); !written.HasNonEmptyArgument(".account") || !migrated.MatchesRecordedStateHash(key, "0000") {
		t.Errorf("got %v", written)
	}
}

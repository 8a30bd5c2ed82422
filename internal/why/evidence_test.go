package why_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/whytest"
)

func since(revision string) func(*why.Options) {
	return func(options *why.Options) { options.Since = revision }
}

// commitsMore commits that many further changes of the configuration, none of which touches main.tf.
func commitsMore(count int) func(*whytest.TempRootModuleFolder) {
	return func(folder *whytest.TempRootModuleFolder) {
		for i := range count {
			folder.WriteAndCommitTxtarFiles(fmt.Sprintf("-- other.tf --\n# %d\n", i))
		}
	}
}

func TestGitTellsAnEditFromAValueThatDidNotHold(t *testing.T) {
	edited, unchanged := thing("a", "size = «1|2»"), thing("a", "size = 2")
	resized := update("size = 1", "size = 2")
	fromVariable := thing("a", "size = var.size") + `variable "size" {}` + "\n"
	expectCauses(t, map[string]expectation{
		"an edit in the work tree":           {situation{source: edited, plan: resized}, "edit 2: a"},
		"an edit in a commit":                {situation{source: edited, git: committed, plan: resized}, "edit 2: a"},
		"a new argument":                     {situation{source: thing("a", "«|size = 2»"), git: committed, plan: resized}, "edit 2: a"},
		"no revision wrote the stored value": {situation{source: unchanged, plan: resized}, "not-kept 2: a"},
		"no repository":                      {situation{source: unchanged, git: noRepository, plan: resized}, "undecided 2: a"},
		"an edit that was applied long ago": {
			situation{source: thing("a", "size = «7|2»"), git: committed, plan: resized, prepare: commitsMore(5)}, "not-kept 2: a",
		},
		"a recent edit from another value": {
			situation{source: thing("a", "size = «7|2»"), git: committed, plan: resized, prepare: commitsMore(2)}, "undecided 2: a",
		},
		"the oldest revision that is read": {
			situation{source: edited, git: committed, plan: resized, prepare: commitsMore(source.MaxRevisions - 2)}, "edit 2: a",
		},
		"a revision beyond the bound": {
			situation{source: edited, git: committed, plan: resized, prepare: commitsMore(source.MaxRevisions - 1)}, "not-kept 2: a",
		},
		"a shallow clone": {situation{source: edited, git: committed, plan: resized, prepare: func(folder *whytest.TempRootModuleFolder) {
			folder.WriteTxtarFiles("-- .git/shallow --\n" + folder.RunGit("rev-parse", "HEAD"))
		}}, "undecided 2: a"},
		"a branch that wrote the stored value": {situation{source: unchanged, plan: resized, prepare: func(folder *whytest.TempRootModuleFolder) {
			folder.RunGit("switch", "--create", "trial")
			folder.WriteAndCommitTxtarFiles(thing("a", "size = 1"))
			folder.RunGit("switch", "main")
		}}, "edit 2: a"},
		"a value from an option": {situation{source: fromVariable, plan: resized + "variables = { size = 2 }"}, "undecided 4: a"},
		"a file that Git ignores": {
			situation{source: fromVariable + "-- .gitignore --\n*.tfvars\n-- terraform.tfvars --\nsize = 2", plan: resized},
			"undecided terraform.tfvars:1: a",
		},
		"a committed variable file": {situation{source: fromVariable + "-- terraform.tfvars --\nsize = 2", plan: resized}, "not-kept terraform.tfvars:1: a"},
		"a variable file that was forgotten": {
			situation{source: thing("a", "size = var.size") + "variable \"size\" { default = 2 }\n-- env/prod.tfvars --\nsize = 1", plan: resized}, "undecided 4: a",
		},
		"another file with another value": {
			situation{source: thing("a", "size = var.size") + "variable \"size\" { default = 2 }\n-- env/prod.tfvars --\nsize = 3", plan: resized}, "not-kept 4: a",
		},
		"a resource with no API": {situation{
			source: block(`resource "terraform_data" "a"`, "input = 2"), git: noRepository,
			plan: planned("update", "terraform_data.a", "before = { input = 1 }", "after = { input = 2 }"),
		}, "edit 2: terraform_data.a"},
	})
}

func TestSinceNamesWhatWasLastApplied(t *testing.T) {
	resized := update("size = 1", "size = 2")
	expectCauses(t, map[string]expectation{
		"edited since": {
			situation{source: thing("a", "size = «7|2»"), git: committed, plan: resized, adjust: since("HEAD~1")},
			"edit 2: a",
		},
		"applied, although an old one fits": {
			situation{source: thing("a", "size = «1|2»"), git: committed, plan: resized, adjust: since("HEAD")},
			"not-kept 2: a",
		},
		"a revision that does not exist": {
			situation{source: thing("a", "size = «1|2»"), plan: resized, adjust: since("nothing")},
			"edit 2: a; not verified: --since",
		},
		"a revision that cannot be evaluated": {
			situation{source: thing("a", "size = «(|2»"), git: committed, plan: resized, adjust: since("HEAD~1")},
			"not-kept 2: a; not verified: --since",
		},
	})
}

func TestHistoryTellsAnEditWithoutGit(t *testing.T) {
	// applied returns the option for a history whose last apply wrote one size and left another, with provider version
	// 1.0.0.
	applied := func(written, stored int) func(*why.Options) {
		return func(options *why.Options) {
			schema := providertest.SampleResourceSchema()
			object := func(size int) string { return fmt.Sprintf(`{ name = "a", size = %d }`, size) }
			hashes := options.History.HashArgumentValues(
				"1.0.0",
				schema,
				providertest.ObjectFromHCL(schema, object(written)),
				providertest.ObjectFromHCL(schema, object(stored)),
				func(string) bool { return true },
			)
			objects := &history.RemoteObjectRecords{}
			objects.Add(record.RemoteObjectKeyFromID("test_thing", "a"), history.ConfiguredArgumentNames{}, "", hashes)
			options.History.RecordApply(history.ApplyOutcome{Completed: true, Applied: objects, Untouched: &history.RemoteObjectRecords{}})
		}
	}
	upgraded := func(options *why.Options) {
		applied(2, 1)(options)
		options.Project.ProviderVersions = map[string]string{"registry.terraform.io/hashicorp/test": "2.0.0"}
	}
	resize := func(adjust func(*why.Options)) situation {
		return situation{source: thing("a", "size = 2"), git: noRepository, plan: update("size = 1", "size = 2"), adjust: adjust}
	}
	expectCauses(t, map[string]expectation{
		"another value was written":      {resize(applied(1, 1)), "edit 2: a"},
		"the same value was written":     {resize(applied(2, 1)), "not-kept 2: a"},
		"somebody has applied since":     {resize(applied(2, 5)), "undecided 2: a"},
		"only the provider is different": {resize(upgraded), "provider-upgrade 1: a"},
	})
}

func TestAnUpgradeCountsOnlyWhileItIsRecent(t *testing.T) {
	lockFile := "-- .terraform.lock.hcl --\n" + block(`provider "registry.terraform.io/hashicorp/test"`, `version = "«1|2».0.0"`)
	upgrade := func(laterCommits int) situation {
		return situation{
			source:  thing("a", `name = "a"`) + lockFile,
			git:     committed,
			plan:    update(`mode = "old"`, `mode = "new"`),
			prepare: commitsMore(laterCommits),
		}
	}
	expectCauses(t, map[string]expectation{
		"three commits later": {upgrade(3), "provider-upgrade 1: a"},
		"four commits later":  {upgrade(4), "unwritten 1: a"},
	})
}

func TestTheSourceOfAPlansJSONMayHaveChanged(t *testing.T) {
	fromJSON := func(options *why.Options) { options.SourceMayDiffer = true }
	resized := update("size = 1", "size = 2")
	expectCauses(t, map[string]expectation{
		"the same source":   {situation{source: thing("a", "size = «1|2»"), plan: resized, adjust: fromJSON}, "edit 2: a"},
		"another value":     {situation{source: thing("a", "size = «1|3»"), plan: resized, adjust: fromJSON}, "undecided 1: a; not verified: a"},
		"the block is gone": {situation{source: thing("b"), plan: resized, adjust: fromJSON}, "undecided 0: a; not verified: a"},
	})
}

func TestGitIsOnlyRead(t *testing.T) {
	var folder *whytest.TempRootModuleFolder
	var before string
	snapshot := func() string {
		index, _ := os.ReadFile(filepath.Join(folder.Path, ".git", "index"))
		entries, _ := os.ReadDir(folder.Path)
		return fmt.Sprint(string(index), entries)
	}
	result := situation{source: thing("a", "size = «1|2»"), plan: update("size = 1", "size = 2"), prepare: func(f *whytest.TempRootModuleFolder) {
		folder = f
		before = snapshot()
	}}.explain(t)
	if snapshot() != before || result.Causes[0].Kind != finding.CauseEdit || !strings.Contains(result.Causes[0].Detail, "not committed") {
		t.Errorf("the work tree or the index has changed, or the cause is wrong: %+v", result.Causes)
	}
}

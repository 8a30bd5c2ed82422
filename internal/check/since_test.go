package check_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// twoFolders is a repository whose top is the module. Git ignores the files whose names start with "ignored".
type twoFolders struct{ today, earlier string }

func (f twoFolders) PathInCheckout(inWorkTree string) (string, bool) {
	relative, ok := repo.RelativePathWithin(f.today, inWorkTree)
	return filepath.Join(f.earlier, relative), ok
}

func (twoFolders) IsGitIgnored(_ context.Context, inWorkTree string) bool {
	return strings.HasPrefix(filepath.Base(inWorkTree), "ignored")
}

type noProviders struct{}

func (noProviders) Open(context.Context, *config.ModuleTree) (map[string]check.Provider, error) {
	return nil, nil
}

type sinceCase struct {
	earlier string
	today   checktest.Case
	// download is the earlier revision's own version of a module. With none, the download fails.
	download string
	vars     []config.VarOption
	// providerIsGone is set if the earlier revision's provider is not installed.
	providerIsGone bool
}

func runSince(t *testing.T, cases map[string]sinceCase) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := checktest.OptionsForModuleSource(t, test.today.Source)
			var err error
			options.Root, err = filepath.EvalSymlinks(options.Root)
			must(t, err)
			options.Vars = test.vars
			options.Earlier = &check.EarlierRevision{
				Revision:  twoFolders{options.Root, checktest.OptionsForModuleSource(t, test.earlier).Root},
				Providers: options.Providers,
				Download: func(context.Context, modsource.Source) (string, error) {
					if test.download == "" {
						return "", errors.New("it is out of reach")
					}
					return checktest.OptionsForModuleSource(t, test.download).Root, nil
				},
			}
			if test.providerIsGone {
				options.Earlier.Providers = noProviders{}
			}
			result := checktest.CheckModuleAndGroupFindings(t, options)
			test.today.AssertExpectedFindings(t, result)
			if test.today.Says == "" && len(result.Unverified) > 0 {
				t.Errorf("not verified: %v", result.Unverified)
			}
		})
	}
}

func serverWithTier(label, tier string) string {
	return fmt.Sprintf("resource \"test_server\" %q {\nname = \"a\"\ntier = %s\n}\n", label, tier)
}

func TestOnlyWhatIsNewSinceAnEarlierRevision(t *testing.T) {
	const on, sometimes = "variable \"on\" { default = false }\n", `var.on ? "warm" : "hot"`
	const teams = "variable \"teams\" { default = [\"core\"] }\n"
	const lookUp = "output \"a\" { value = { a = 1 }[var.zone] }\nvariable \"zone\" { default = %q }"
	warm := serverWithTier("a", `"warm"`)
	runSince(t, map[string]sinceCase{
		"an old finding that has moved": {earlier: warm, today: checktest.Case{Source: "\n\n" + warm, NoNotes: true}},
		"an old finding that was formatted": {earlier: teams + serverWithTier("a", "upper(var.teams)"), today: checktest.Case{
			Source: teams + serverWithTier("a", "  upper(\nvar.teams,\n)"), Says: "never validated",
		}},
		"a new place with an old cause": {earlier: on + serverWithTier("a", sometimes), today: checktest.Case{
			Source: on + serverWithTier("a", sometimes) + serverWithTier("b", sometimes), Want: []string{"warning invalid-value test_server.b tier with on"},
		}},
		"a new argument with an old mistake": {earlier: teams + serverWithTier("a", "upper(var.teams)"), today: checktest.Case{
			Source: teams + serverWithTier(
				"a",
				"upper(var.teams)\nnote = upper(var.teams)",
			),
			Want: []string{"error eval-error test_server.a note"},
			Says: "never validated",
		}},
		"a warning that is an error now": {earlier: on + serverWithTier("a", sometimes), today: checktest.Case{
			Source: on + "output \"on\" { value = var.on }\n" + warm,
			Want:   []string{"error invalid-value test_server.a tier", "warning breaking-change test_server.a tier"},
		}},
		"a note that is an error now": {earlier: fmt.Sprintf(lookUp, "a"), today: checktest.Case{
			Source: fmt.Sprintf(lookUp, "b"), Want: []string{"error eval-error output.a", "warning breaking-change output.a"},
		}},
		"a revision that is broken": {earlier: "locals {", today: checktest.Case{
			Source: warm, Want: []string{"error invalid-value test_server.a tier"}, Says: "every finding counts as new",
		}},
		"a provider that has changed": {earlier: warm + "output \"a\" { value = [][0] }", providerIsGone: true, today: checktest.Case{
			Source: warm + "output \"a\" { value = [][0] }", Want: []string{"error invalid-value test_server.a tier"}, Says: "selects another version",
		}},
	})
}

func TestTheEarlierRevisionHasItsOwnVariableFiles(t *testing.T) {
	module := "variable \"tier\" { default = \"hot\" }\n" + serverWithTier("a", "var.tier")
	with := func(file, tier string) string { return fmt.Sprintf("%s-- %s --\ntier = %q\n", module, file, tier) }
	isNew := func(source string) checktest.Case {
		return checktest.Case{Source: source, Want: []string{"warning invalid-value test_server.a tier with tier"}}
	}
	named := []config.VarOption{{IsFile: true, Text: "env/prod.tfvars"}}
	runSince(t, map[string]sinceCase{
		"an edited automatic file": {earlier: with("terraform.tfvars", "cold"), today: isNew(with("terraform.tfvars", "warm"))},
		"an edited further file":   {earlier: with("prod.tfvars", "cold"), today: isNew(with("prod.tfvars", "warm"))},
		"an edited named file":     {earlier: with("env/prod.tfvars", "cold"), vars: named, today: isNew(with("env/prod.tfvars", "warm"))},
		"a new automatic file":     {earlier: module, today: isNew(with("a.auto.tfvars", "warm"))},
		"a new named file":         {earlier: module, vars: named, today: isNew(with("env/prod.tfvars", "warm"))},
		"an unchanged file":        {earlier: with("env/prod.tfvars", "warm"), vars: named, today: checktest.Case{Source: with("env/prod.tfvars", "warm")}},
		"an ignored file":          {earlier: module, today: checktest.Case{Source: with("ignored.auto.tfvars", "warm")}},
		"an ignored further file":  {earlier: module, today: checktest.Case{Source: with("ignored.tfvars", "warm")}},
		"an option":                {earlier: module, vars: []config.VarOption{{Text: "tier=warm"}}, today: checktest.Case{Source: module}},
	})
}

func TestTheEarlierRevisionHasItsOwnModules(t *testing.T) {
	const oldFault = "output \"old\" { value = [][0] }\n"
	const atRef = "module \"m\" { source = \"git::https://example.com/m.git?ref=%s\" }\n"
	const atVersion = "module \"m\" {\nsource = \"a/b/c\"\nversion = %q\n}\n"
	const byVariable = "variable \"ref\" { default = %q }\nlocals { ref = var.ref }\nmodule \"m\" { source = \"git::https://example.com/m.git?ref=${local.ref}\" }\n"
	warm := serverWithTier("a", `"warm"`)
	installed := "-- .terraform/modules/modules.json --\n{\"Modules\": [{\"Key\": \"m\", \"Dir\": \".terraform/modules/m\"}]}\n-- .terraform/modules/m/main.tf --\n" + warm
	inModule := []string{"error invalid-value module.m.test_server.a tier"}
	upgrade := func(call, download string, want []string, says string) sinceCase {
		return sinceCase{
			earlier: oldFault + fmt.Sprintf(call, "1"), download: download,
			today: checktest.Case{Source: oldFault + fmt.Sprintf(call, "2") + installed, Want: want, Says: says},
		}
	}
	const guarded = "variable \"on\" { default = false }\nlocals { on = var.on }\noutput \"a\" { value = var.on ? [][0] : 1 }\n" +
		"module \"m\" {\nsource = \"git::https://example.com/m.git?ref=%s\"\non = local.on\n}\n"
	runSince(t, map[string]sinceCase{
		"the same source":          {earlier: fmt.Sprintf(atRef, "1"), today: checktest.Case{Source: fmt.Sprintf(atRef, "1") + installed}},
		"the same dynamic source":  {earlier: fmt.Sprintf(byVariable, "1"), today: checktest.Case{Source: fmt.Sprintf(byVariable, "1") + installed}},
		"another ref":              upgrade(atRef, serverWithTier("a", `"hot"`), inModule, ""),
		"another version":          upgrade(atVersion, serverWithTier("a", `"hot"`), inModule, ""),
		"another value of the ref": upgrade(byVariable, serverWithTier("a", `"hot"`), inModule, ""),
		"a fault in both versions": upgrade(atRef, warm, nil, ""),
		"a download that fails": upgrade(
			atRef,
			"",
			inModule,
			"findings that involve module.m count as new, and its breaking changes are not found, because its earlier version cannot be checked: it is out of reach",
		),
		"an input that the missing module may have refused": {earlier: fmt.Sprintf(guarded, "1"), today: checktest.Case{
			Source: fmt.Sprintf(guarded, "2") + strings.Replace(installed, warm, "variable \"on\" {}\noutput \"on\" { value = var.on }\n", 1),
			Want:   []string{"warning eval-error output.a with on"}, Says: "count as new",
		}},
		"a folder that the revision lacks": {earlier: oldFault + `module "m" { source = "./vendor" }`, today: checktest.Case{
			Source: oldFault + "module \"m\" { source = \"./vendor\" }\n-- vendor/main.tf --\n" + warm, Want: inModule, Says: "does not hold its folder",
		}},
	})
}

func TestAModuleThatChangedSinceInitIsNotVouchedFor(t *testing.T) {
	const installed = `
-- .terraform/modules/modules.json --
{"Modules": [{"Key": "m", "Source": "git::https://example.com/m.git?ref=v1", "Dir": ".terraform/modules/m"}]}
-- .terraform/modules/m/main.tf --
`
	_, err := check.Run(t.Context(), checktest.OptionsForModuleSource(t, `module "m" { source = "git::https://example.com/m.git?ref=v2" }`+installed))
	if err == nil || !strings.Contains(err.Error(), "Module has changed since init") {
		t.Errorf("got %v", err)
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{"a source from a variable": {
		Source: "variable \"ref\" { default = \"v2\" }\nmodule \"m\" { source = \"git::https://example.com/m.git?ref=${var.ref}\" }" + installed,
		Says:   "module.m: checked as init installed it",
	}})
}

func TestAnErrorThatAFixUncoversIsNotNew(t *testing.T) {
	const on = "variable \"on\" {\ntype = bool\ndefault = false\nnullable = false\n}\n"
	server := func(size, tier string) string {
		return on + "resource \"test_server\" \"a\" {\nname = \"a\"\nsize = " + size + "\ntier = " + tier + "\n}\n"
	}
	const broken, mended, warm = "var.on ? [][0] : 1", "var.on ? 2 : 1", `var.on ? "warm" : "hot"`
	runSince(t, map[string]sinceCase{
		"the provider was never asked": {earlier: server(broken, warm), today: checktest.Case{Source: server(mended, warm)}},
		"the uncovered argument was edited too": {earlier: server(broken, `"hot"`), today: checktest.Case{
			Source: server(mended, warm), Want: []string{"warning invalid-value test_server.a tier with on"},
		}},
	})
}

package check_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/client"
)

func TestWhatIsNotVerifiedSaysWhy(t *testing.T) {
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a limit": {Says: "local.a: checked only in part: a value is past the limit", Source: `locals { a = indent(1e10, "a\nb") }`},
		"no instance": {Says: "no input that was tried gives it an instance", Source: `variable "n" { default = "a" }
resource "test_queue" "a" { count = sha1(var.n) == "b" ? 1 : 0 }`},
		"an unknown type": {Says: "has no such type", Source: `resource "test_other" "a" { name = "a" }`},
		"a broken file":   {Says: "other.tfvars: not used as inputs", Source: "locals { a = 1 }\n-- other.tfvars --\na = ["},
	})
}

func TestBadInput(t *testing.T) {
	const needsProvider = `resource "test_server" "a" {}`
	const lock = "\n-- .terraform.lock.hcl --\nprovider \"registry.opentofu.org/hashicorp/test\" { version = \"1.0.0\" }"
	for name, test := range map[string]struct{ source, want string }{
		"a syntax error":           {"locals { a = ] }", "Invalid expression"},
		"a cycle":                  {"locals { a = local.a }", "Cycle: local.a"},
		"a value of another type":  {"variable \"n\" { type = number }\n-- terraform.tfvars --\nn = \"a\"", "not suitable for var.n"},
		"no lock file":             {needsProvider, "is not installed; run init first"},
		"no package":               {needsProvider + lock, "is not installed; run init first"},
		"a version that is barred": {needsProvider + "\nprovider \"test\" { version = \"~> 2\" }" + lock, "run init -upgrade first"},
	} {
		t.Run(name, func(t *testing.T) {
			options := checktest.OptionsForModuleSource(t, test.source)
			options.Providers = check.NewProviderPool(client.SchemaCache{}, nil).ProvidersInstalledIn(options.Root, options.DataDir)
			if _, err := check.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestCancellingStopsTheCheck(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := check.Run(ctx, checktest.OptionsForModuleSource(t, `resource "test_server" "a" { name = "a" }`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Each module fails only on the very value that was given, and that value reaches something sensitive.
func TestSecretsAreHiddenAndTheFaultIsStillReported(t *testing.T) {
	server := func(arguments string) string {
		return "resource \"test_server\" \"a\" {\nname = \"a\"\n" + arguments + "\n}\n"
	}
	for name, test := range map[string]struct{ given, text, route string }{
		"a sensitive argument": {`"MARKER"`, "var.it", server("password = var.it")},
		"a local value":        {`"MARKER"`, "var.it", "locals { a = { b = [upper(var.it)] } }\n" + server("password = local.a.b[0]")},
		"each.value":           {`{ a = { b = "MARKER" } }`, "var.it.a.b", server("for_each = var.it\npassword = each.value.b")},
		"each.key":             {`{ MARKER = 1 }`, "keys(var.it)[0]", server("for_each = var.it\npassword = each.key")},
		"a set":                {`["MARKER"]`, "var.it[0]", server("for_each = toset(var.it)\npassword = each.key")},
		"a sensitive output":   {`"MARKER"`, "var.it", "output \"a\" {\nvalue = var.it\nsensitive = true\n}"},
		"a call of sensitive":  {`"MARKER"`, "var.it", "locals { a = sensitive(var.it) }"},
		"a provider block":     {`"MARKER"`, "var.it", "provider \"other\" {\nlogin { word = var.it }\n}"},
		"a child's variable":   {`"MARKER"`, "var.it", "module \"m\" {\nsource = \"./m\"\nv = var.it\n}\n-- m/main.tf --\nvariable \"v\" { sensitive = true }"},
		"a name":               {`{ api_token = "MARKER" }`, "var.it.api_token", ""},
	} {
		t.Run(name, func(t *testing.T) {
			options := checktest.OptionsForModuleSource(t, fmt.Sprintf(`variable "it" {}
				output "fault" { value = strrev(try(tostring(%[1]s), "")) == "REKRAM" ? tonumber(lower(%[1]s)) : 0 }
				%s
-- terraform.tfvars --
				it = %s`, test.text, test.route, test.given))
			options.EmitTests = t.TempDir()
			result := checktest.CheckModuleAndGroupFindings(t, options)
			written, _ := json.Marshal(result.Findings)
			if !strings.Contains(string(written), `"inputs":{"it":"`+redact.Mask+`"}`) {
				t.Errorf("the fault was not reported: %s", written)
			}
			files, _ := filepath.Glob(filepath.Join(options.EmitTests, "*"))
			for _, file := range files {
				text, _ := os.ReadFile(file)
				written = append(written, text...)
			}
			if strings.Contains(strings.ToUpper(string(written)), "MARKER") {
				t.Errorf("the secret is in: %s", written)
			}
		})
	}
}

// Any expression over any type is a valid module to check, whether or not it can be evaluated.
func TestRandomModulesCauseNoInternalError(t *testing.T) {
	types := []string{
		"any", "string", "number", "bool", "list(any)", "set(string)", "map(any)", "tuple([])", "tuple([string, object({ a = any })])", "object({})",
		"object({ a = optional(tuple([bool]), [true]), b = optional(set(object({ a = number }))) })", "map(tuple([list(string)]))", "list(map(any))",
	}
	forms := []string{
		"%s[*]", "%s[*].a", "%s.a", "%s[0]", "%s[var.b]", "[for k, v in %s : v.a if k != null]", "{ for k, v in %s : k => v... }", "flatten([%s])",
		"merge(%s...)", "lookup(%s, \"a\", {})", "try(%s.b[0], null)", "(%s == null ? [] : var.b)", "(length(%s) > 3)", "(%s < 1e999999)", "keys(%s)",
		"\"a${%s}\"", "toset(%s)", "one(%s)", "contains(%s, null)", "can(regex(\"^a{2}$\", %s))", "coalesce(%s, var.b)", "sensitive(%s)", "(-%s)",
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	expression := func() string {
		text := "var.a"
		for range 1 + random.IntN(3) {
			text = fmt.Sprintf(pick(forms), text)
		}
		return text
	}
	for range 150 {
		source := fmt.Sprintf(`variable "a" { type = %s }
			variable "b" {
			  type    = %s
			  default = null
			}
			output "a" { value = %s }
			resource "test_server" "a" {
			  for_each = %s
			  name     = each.value
			  dynamic "rule" {
			    for_each = %s
			    content { port = rule.value.a }
			  }
			}`, pick(types), pick(types), expression(), expression(), expression())
		options := checktest.OptionsForModuleSource(t, source)
		options.Budget, options.EmitTests = 100, t.TempDir()
		result, err := check.Run(t.Context(), options)
		if err != nil || strings.Contains(fmt.Sprint(result.Unverified), parallel.ErrPanic.Error()) {
			t.Errorf("%v %v in:\n%s", err, result.Unverified, source)
		}
	}
}

// Each level calls the next twice, so the tree has 8,191 modules.
func TestAHugeTreeEndsAndSaysWhatItLeft(t *testing.T) {
	const levels = 12
	source := ""
	for level := range levels {
		call := "module %q {\nsource = \"./m\"\non = local.on\n}\n"
		source += "variable \"on\" { default = true }\nlocals { on = var.on == true }\n" + fmt.Sprintf(call, "a") + fmt.Sprintf(call, "b") +
			"-- " + strings.Repeat("m/", level+1) + "main.tf --\n"
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"doubling": {
			Source: source + "variable \"on\" {}\noutput \"on\" { value = var.on }\nresource \"test_server\" \"a\" {\nname = \"a\"\npublic = var.on\n}",
			Says:   "deepest in the module tree were not checked",
		},
	})
}

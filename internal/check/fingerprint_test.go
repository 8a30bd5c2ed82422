package check_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

const fingerprintVariables = `variable "teams" { default = ["core"] }
variable "zones" { default = ["east"] }
variable "site" { default = { a = { b = 1 } } }
variable "unset" {
  type    = bool
  default = null
}
`

// fingerprintsOf returns the fingerprints of a server's findings, which must have some.
func fingerprintsOf(t *testing.T, arguments string) []string {
	t.Helper()
	source := fingerprintVariables + "resource \"test_server\" \"a\" {\nname = \"a\"\n" + arguments + "\n}\n"
	var fingerprints []string
	for _, found := range checktest.CheckModuleWithoutGroupingFindings(t, checktest.OptionsForModuleSource(t, source)).Findings {
		if found.Address == "test_server.a" {
			fingerprints = append(fingerprints, found.Fingerprint)
		}
	}
	if len(fingerprints) == 0 {
		t.Fatalf("there is no finding in:\n%s", arguments)
	}
	return slices.Sorted(slices.Values(fingerprints))
}

func TestAFingerprintSurvivesAChangeOfLayout(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"alignment":           {"note = upper(var.teams)", "note     =  upper( var.teams )"},
		"comments":            {"note = upper(var.teams)", "# a\nnote = /* b */ upper( # c\nvar.teams) // d"},
		"line breaks":         {`note = join(",", ["a", upper(var.teams)])`, "note = join(\n\",\",\n[\n\"a\",\nupper(var.teams),\n],\n)"},
		"CRLF":                {"note = upper(\nvar.teams\n)", "note = upper(\r\nvar.teams\r\n)\r"},
		"a lone template":     {`note = "${upper(var.teams)}"`, "note = upper(var.teams)"},
		"a whole argument":    {`note = "${var.teams}"`, "note  = var.teams"},
		"parentheses":         {"note = var.site.a.c", "note = (\nvar.site.a.c\n)"},
		"around an index":     {`note = upper(var.teams[3])`, `note = upper(var.teams[(3)])`},
		"around a key":        {`note = var.site["a"].c`, `note = var.site[("a")].c`},
		"within a traversal":  {"note = var.site.a.c", "note = (var.site.a).c"},
		"around a condition":  {`note = var.unset ? "a" : "b"`, `note = ((var.unset) ? "a" : "b")`},
		"a heredoc's indent":  {"note = <<-E\na\n${var.teams}\nE", "note = <<-E\n    a\n    ${var.teams}\n    E"},
		"the form of keys":    {`tags = { a = "x", b = upper(["x"]) }`, "tags = {\n\"a\": \"x\"\n\"b\" = upper([\"x\"])\n}"},
		"a loop":              {`pool_groups = [for z in var.zones : z.name]`, "pool_groups = [\nfor z in var.zones :\nz.name\n]"},
		"an undeclared name":  {"note = var.absent", "note   = var.absent"},
		"an ignored key":      {`note = try(var.zones.name, "a")` + "\ntier = \"warm\"", "tier = \"warm\"\nnote   = try(\nvar.zones.name,\n\"a\")"},
		"a conflict's order":  {"public = true\nsubnet_id = \"a\"", "subnet_id = \"a\"\npublic = true"},
		"an element in front": {`tags = { b = upper(var.teams) }`, `tags = { a = lower("X"), b = upper(var.teams) }`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := fingerprintsOf(t, test.before)
			after := fingerprintsOf(t, test.after)
			if diff := cmp.Diff(before, after); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnotherFaultInTheSamePlaceHasAnotherFingerprint(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"another variable":  {"note = upper(var.teams)", "note = upper(var.zones)"},
		"another attribute": {"note = var.site.a.c", "note = var.site.a.d"},
	} {
		t.Run(name, func(t *testing.T) {
			before := fingerprintsOf(t, test.before)
			if slices.ContainsFunc(fingerprintsOf(t, test.after), func(fingerprint string) bool { return slices.Contains(before, fingerprint) }) {
				t.Error("a fingerprint is the same")
			}
		})
	}
}

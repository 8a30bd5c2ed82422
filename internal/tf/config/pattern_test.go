package config_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

var patternSchema = protocol.NewBlockSchema(
	&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String},
	&protocol.AttributeOrBlockSchema{Name: "size", Type: cty.Number},
	&protocol.AttributeOrBlockSchema{Name: "tags", Type: cty.Map(cty.String)},
	&protocol.AttributeOrBlockSchema{Name: "zones", Type: cty.List(cty.String)},
	&protocol.AttributeOrBlockSchema{
		Name:    "rule",
		IsBlock: true,
		Nesting: protocol.NestList,
		Nested:  protocol.NewBlockSchema(&protocol.AttributeOrBlockSchema{Name: "port", Type: cty.Number}),
	},
)

// patternsOf takes the bodies of resource blocks.
func patternsOf(t *testing.T, bodies ...string) []config.BlockConfigPattern {
	var source strings.Builder
	for i, body := range bodies {
		fmt.Fprintf(&source, "resource \"x_thing\" \"r%d\" {\n%s\n}\n", i, body)
	}
	root := t.TempDir()
	err := os.WriteFile(filepath.Join(root, "main.tf"), []byte(source.String()), 0o644)
	tree, diags := config.LoadDir(root, ".terraform", config.OpenTofu)
	if err != nil || diags.HasErrors() {
		t.Fatal(err, diags)
	}
	patterns := make([]config.BlockConfigPattern, len(bodies))
	for i := range bodies {
		patterns[i] = tree.Root.Resources[fmt.Sprint("x_thing.r", i)].ConfigPatternFromSource(patternSchema)
	}
	return patterns
}

// configurationOf takes the inside of an object expression, in which later stands for an unknown value.
func configurationOf(t *testing.T, attributes string) cty.Value {
	expr, diags := hclsyntax.ParseExpression([]byte("{\n"+attributes+"\n}"), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	value, _ := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"later": cty.DynamicVal}})
	return value
}

const dynamicRule = "dynamic \"rule\" {\nfor_each = var.x\ncontent { port = 9 }\n}"

func TestWhatAPatternFits(t *testing.T) {
	for _, test := range []struct {
		body, configuration string
		want                bool
	}{
		{`name = "a"`, `name = "a"`, true},
		{`name = "a"`, `name = "b"`, false},
		{`name = "a"`, `name = later`, true},
		{`name = "a"`, `name = "a", size = 1`, false},
		{`name = 8`, `name = "8"`, true},
		{`size = "8.0"`, `size = 8`, true},
		{`name = var.x`, `name = "b"`, true},
		{"name = \"a\"\nlifecycle { ignore_changes = [name] }", `name = "b"`, true},
		{"lifecycle { ignore_changes = all }", `name = "b"`, true},
		{`tags = { a = "1", b = var.x }`, `tags = { a = "1", b = "2" }`, true},
		{`tags = { a = "1", b = var.x }`, `tags = { a = "2", b = "2" }`, false},
		{`tags = { a = "1", a = "2" }`, `tags = { a = "2" }`, true},
		{`zones = [var.x, "b"]`, `zones = ["b", "a"]`, false},
		{"rule { port = 1 }", `rule = [{ port = 2 }, { port = 1 }]`, true},
		{"rule { port = 1 }", `rule = [{ port = 2 }]`, false},
		{"rule { port = 1 }", `rule = []`, false},
		{dynamicRule, `rule = []`, true},
	} {
		if got := patternsOf(t, test.body)[0].MatchesConfig(configurationOf(t, test.configuration)); got != test.want {
			t.Errorf("%q against %q: %v", test.body, test.configuration, got)
		}
	}
}

func TestTheIndexFindsWhatTryingEveryPatternDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...[]string) string {
		var lines []string
		for _, choices := range options {
			lines = append(lines, choices[random.IntN(len(choices))])
		}
		return strings.Join(lines, "\n")
	}
	bodies := make([]string, 200)
	for i := range bodies {
		bodies[i] = pick(
			[]string{"", `name = "a"`, `name = "b"`, "name = 1", "name = var.x", "name = null"}, []string{"", "size = 1", `size = "2"`, "size = var.x"},
			[]string{"", `tags = { k = "a" }`, `tags = { l = "b" }`, "tags = var.x"}, []string{"", `zones = ["a"]`, `zones = [var.x, "b"]`},
			[]string{"", "rule { port = 1 }", "rule { port = 1 }\nrule { port = 2 }", dynamicRule},
		)
	}
	patterns, matches := patternsOf(t, bodies...), 0
	index, texts := config.NewBlockPatternIndex(patterns), make([]string, len(patterns))
	for i, pattern := range patterns {
		texts[i] = pattern.String()
	}
	for range 200 {
		text := pick(
			[]string{"", `name = "a"`, `name = "1"`, "name = later"}, []string{"", "size = 1", "size = 2", "size = later"},
			[]string{"", `tags = { k = "a" }`, `tags = { k = "b", l = later }`}, []string{"", `zones = ["a"]`, `zones = ["a", "b"]`},
			[]string{"rule = []", "rule = [{ port = 1 }]", "rule = [{ port = 2 }, { port = 1 }]", "rule = later"},
		)
		configuration, verdicts := configurationOf(t, text), map[string]bool{}
		var want []int
		for i, pattern := range patterns {
			fits := pattern.MatchesConfig(configuration)
			if earlier, seen := verdicts[texts[i]]; seen && earlier != fits {
				t.Fatalf("two patterns that read %s differ on %s", pattern, text)
			}
			if verdicts[texts[i]] = fits; fits {
				want = append(want, i)
			}
		}
		if got := index.IndexesOfMatchingPatterns(configuration); !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", text, got, want)
		}
		matches += len(want)
	}
	if matches < 500 {
		t.Errorf("only %d matches", matches)
	}
}

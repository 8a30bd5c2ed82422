package inputs

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const intricate = `
variable "it" {
  type = map(object({
    name  = string
    port  = optional(number, 80)
    zones = optional(set(string), ["a"])
    pair  = optional(tuple([string, bool]))
    probe = optional(object({ path = optional(string, "/"), codes = optional(list(number)) }), {})
    rules = optional(list(object({ on = optional(bool, true), tags = optional(map(string), {}) })), [{}])
    hosts = optional(set(object({ ttl = optional(number, 60) })))
  }))
  default = { first = { name = "first" } }
}

output "it" {
  value = [for v in var.it : v.port == null || v.probe == null || v.name == 1]
}`

func TestTheShortCutConvertsAsTheEngineDoes(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(intricate), 0o644); err != nil {
		t.Fatal(err)
	}
	module, _ := config.LoadWithoutChildren(dir, config.OpenTofu)
	program, _ := eval.Compile(module, eval.CompileOptions{Dir: dir})
	root := New(program, nil).roots[program.Root.Objects["var.it"]]
	var choices []*InputValueChoice
	for _, in := range root.SelfAndAllNestedInputs() {
		choices = append(choices, in.Choices...)
	}
	random, short := rand.New(rand.NewPCG(1, 1)), 0
	const sets = 2000
	for range sets {
		var set InputSet
		for range 1 + random.IntN(6) {
			set = set.CopyWithChoicesAdded(choices[random.IntN(len(choices))])
		}
		written := root.valuePassedByModuleCaller(set)
		want, wantErr := eval.ConvertToVariableValue(root.Variable.Variable, written)
		if got, err := root.convertToVariableType(written); wantErr != nil || err != nil || !got.RawEquals(want) {
			t.Fatalf("%#v\ngives %#v (%v)\nwant  %#v (%v)", written, got, err, want, wantErr)
		}
		if _, ok := root.tryFastConversionToDeclaredType(written); ok {
			short++
		}
	}
	if short < sets/2 {
		t.Errorf("only %d of %d sets took the short cut", short, sets)
	}
}

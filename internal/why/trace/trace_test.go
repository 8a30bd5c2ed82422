package trace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
	"github.com/tfwitness/tfwitness/internal/why/whytest"
)

// planned is the plan of every test here. The tests ask what test_thing.a writes.
const planned = `
keep "test_thing.a" { before = { id = "a" } }
keep "test_thing.one" { before = { id = "one", name = "first" } }
keep "test_thing.many[0]" { before = { id = "m0" } }
keep "test_thing.many[1]" { before = { id = "m1" } }
`

// load returns today's version of some files, and the block of test_thing.a in it.
func load(t *testing.T, files string) (*source.EvaluatedConfigVersion, *source.EvaluatedBlock) {
	t.Helper()
	folder := whytest.NewTempRootModuleFolder(t)
	folder.WriteTxtarFiles(files)
	project := folder.LoadWithPlan(planned, nil)
	version := project.CurrentConfigWithPlannedValues()
	return version, version.BlockOfInstance(project.Plan.Instances[0])
}

// describe gives each origin as "KIND FILE:LINE HOLDER", in order.
func describe(origins []*trace.ValueOrigin) string {
	kinds := map[trace.OriginKind]string{
		trace.Edited: "edited", trace.Added: "added", trace.Removed: "removed", trace.Object: "object",
		trace.AlwaysNew: "always-new", trace.Literal: "literal", trace.File: "file", trace.Outside: "outside",
	}
	var lines []string
	for _, origin := range origins {
		name := strings.Join(append([]string{origin.Holder.Name}, origin.Holder.Keys...), ".")
		if origin.Kind == trace.Object {
			name = origin.Instance
		}
		line := fmt.Sprintf("%s %s:%d %s", kinds[origin.Kind], origin.At.Filename, origin.At.Start.Line, name)
		if origin.IsSecret {
			line += " secret"
		}
		lines = append(lines, strings.Replace(line, " main.tf:", " ", 1))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "; ")
}

// thing puts a body in the block of test_thing.a, on line 1, and the other lines after it.
func thing(body string, lines ...string) string {
	return `resource "test_thing" "a" { ` + body + " }\n" + strings.Join(lines, "\n") + "\n"
}

func local(name, expr string) string { return "locals { " + name + " = " + expr + " }" }

func TestAnEditIsFoundWhereverItIs(t *testing.T) {
	const child = "-- child/main.tf --\nvariable \"in\" { default = \"none\" }\noutput \"out\" { value = \"x-${var.in}\" }"
	// In each source, OLD|NEW between « and » is what the earlier version and today's have there.
	for name, test := range map[string]struct{ source, want string }{
		"the argument itself":         {thing(`note = "«a|b»"`), "edited 1 note"},
		"a new argument":              {thing(`«|note = "a"»`), "added 1 note"},
		"an argument that went":       {thing(`«note = "a"|»`), "removed 1 note"},
		"an argument of another form": {thing(`note = «"a"|upper("b")»`), "edited 1 note"},
		"a local value":               {thing(`note = local.a`, local("a", "local.b"), local("b", `"«a|b»"`)), "edited 3 local.b"},
		"an edit that is not read":    {thing(`note = local.a.x`, local("a", `{ x = 1, y = «1|2» }`)), ""},
		"one key of an object":        {thing(`note = local.a.y`, local("a", "{\nx = «1|2»\ny = «1|2»\n}")), "edited 4 local.a.y"},
		"a new key":                   {thing(`tags = local.a`, local("a", "{\nx = 1\n«|y = 2»\n}")), "added 4 local.a.y"},
		"a key that went":             {thing(`tags = local.a`, local("a", "{\nx = 1\n«y = 2|»\n}")), "removed 2 local.a.y"},
		"a computed key":              {thing(`tags = { (local.k) = 1 }`, local("k", `"«a|b»"`)), "edited 2 local.k"},
		"one element of a list":       {thing(`ports = local.a`, local("a", "[\n1,\n«2|3»,\n]")), "edited 4 local.a"},
		"a longer list":               {thing(`ports = local.a`, local("a", "[\n1,\n«|2,»\n]")), "edited 4 local.a"},
		"a variable's default":        {thing(`note = var.a`, `variable "a" { default = "«a|b»" }`), "edited 2 var.a"},
		"a variable file":             {thing(`note = var.a`, `variable "a" {}`, "-- terraform.tfvars --", `a = "«a|b»"`), "edited terraform.tfvars:1 var.a"},
		"an optional attribute":       {thing(`note = var.a.x`, "variable \"a\" {\ntype = object({ x = optional(number, «1|2») })\ndefault = {}\n}"), "edited 3 var.a"},
		"both parts of a template":    {thing(`note = "${local.a}-${local.b}"`, local("a", "«1|2»"), local("b", "«1|2»")), "edited 2 local.a; edited 3 local.b"},
		"an operator":                 {thing(`size = -local.a * 2`, local("a", "«1|2»")), "edited 2 local.a"},
		"a condition":                 {thing(`size = local.on ? local.a : 0`, local("on", "«false|true»"), local("a", "«1|2»")), "edited 2 local.on"},
		"the branch that is taken":    {thing(`size = false ? local.a : local.b`, local("a", "«1|2»"), local("b", "«1|2»")), "edited 3 local.b"},
		"an index":                    {thing(`size = [5, 6][local.i]`, local("i", "«0|1»")), "edited 2 local.i"},
		"an indexed element":          {thing(`size = local.a[local.i]`, local("i", "1"), local("a", "[\n«1|2»,\n«3|4»,\n]")), "edited 5 local.a"},
		"merge, where the last wins":  {thing(`note = merge(local.a, local.b).x`, local("a", "{ x = «1|2» }"), local("b", "{ x = «3|4» }")), "edited 3 local.b.x"},
		"lookup's default":            {thing(`note = lookup({ x = 1 }, "y", local.a)`, local("a", "«1|2»")), "edited 2 local.a"},
		"try's fallback":              {thing(`note = try(local.a.y, local.b)`, local("a", "{ x = «1|2» }"), local("b", "«1|2»")), "edited 3 local.b"},
		"coalesce's first choice":     {thing(`note = coalesce(local.a, local.b)`, local("a", `"«|a»"`), local("b", `"«b|c»"`)), "edited 2 local.a"},
		"element, which wraps around": {thing(`size = element(local.a, 3)`, local("a", "[\n«1|2»,\n«3|4»,\n]")), "edited 4 local.a"},
		"only what changes a result":  {thing(`size = max(local.a, local.b)`, local("a", "«1|2»"), local("b", "«8|9»")), "edited 3 local.b"},
		"arguments that act together": {thing(`size = min(local.a, local.b)`, local("a", "«1|2»"), local("b", "«1|2»")), "edited 2 local.a; edited 3 local.b"},
		"a loop's body":               {thing(`ports = [for p in [1, 2] : p + local.a]`, local("a", "«1|2»")), "edited 2 local.a"},
		"a loop's element":            {thing(`note = { for k, v in local.a : k => v.n }["y"]`, local("a", "{\nx = { n = «1|2» }\ny = { n = «1|2» }\n}")), "edited 4 local.a.y.n"},
		"a loop's filter":             {thing(`ports = [for p in [1, 2] : p if p > local.a]`, local("a", "«0|1»")), "edited 2 local.a"},
		"a loop's new key":            {thing(`tags = { for k, v in local.a : k => v }`, local("a", "{\nx = 1\n«|y = 2»\n}")), "added 4 local.a.y"},
		"a splat":                     {thing(`ports = local.a[*].n`, local("a", "[\n{ n = 1, m = «1|2» },\n{ n = «1|2», m = 1 },\n]")), "edited 4 local.a.[1].n"},
		"a module's argument":         {thing(`note = module.m.out`, "module \"m\" {\nsource = \"./child\"\nin = \"«a|b»\"\n}", child), "edited 4 in"},
		"an argument left to default": {thing(`note = module.m.out`, "module \"m\" {\nsource = \"./child\"\n«in = \"a\"|»\n}", child), "removed 2 in"},
		"a module's count":            {thing(`ports = module.m[*].out`, "module \"m\" {\nsource = \"./child\"\ncount = «1|2»\n}", child), "edited 4 count"},
		"a file":                      {thing(`note = file("note.txt")`, "-- note.txt --", "same", "«a|b»"), "edited note.txt:2 note"},
		"a template's variable":       {thing(`note = templatefile("t", { v = local.a })`, local("a", "«1|2»"), "-- t --", "v is ${v}"), "edited 2 local.a"},
		"a nested block":              {"resource \"test_thing\" \"a\" {\nrule { port = 1 }\nrule { port = «2|3» }\n}", "edited 3 port"},
		"a new block":                 {"resource \"test_thing\" \"a\" {\nrule { port = 1 }\n«|rule { port = 2 }»\n}", "added 3 rule"},
		"a block that went":           {"resource \"test_thing\" \"a\" {\nrule { port = 1 }\n«rule { port = 2 }|»\n}", "removed 1 rule"},
		"a dynamic block's for_each": {
			"resource \"test_thing\" \"a\" {\ndynamic \"rule\" {\nfor_each = local.a\ncontent { port = rule.value }\n}\n}\n" + local("a", "[1«|, 2»]"), "edited 7 local.a",
		},
		"a sensitive variable":       {thing(`note = var.a`, "variable \"a\" {\nsensitive = true\ndefault = \"«a|b»\"\n}"), "edited 4 var.a secret"},
		"a value named like a token": {thing(`note = local.api_token`, local("api_token", `"«a|b»"`)), "edited 2 local.api_token secret"},
		"a switch named like one":    {thing(`note = local.use_token`, local("use_token", "«true|false»")), "edited 2 local.use_token"},
		"the sensitive function":     {thing(`note = sensitive(local.a)`, local("a", `"«a|b»"`)), "edited 2 local.a secret"},
		"a value that needs itself":  {thing(`note = "${local.a}«a|b»"`, local("a", "local.a")), "edited 1 note"},
	} {
		t.Run(name, func(t *testing.T) {
			earlier, today := whytest.SplitMarkedEditsIntoOldAndNew(test.source)
			then, thenBlock := load(t, earlier)
			now, nowBlock := load(t, today)
			// Each version lies in a folder of its own, and is asked for its files by today's paths.
			readThen := then.ReadFile
			then.ReadFile = func(name string) ([]byte, bool) { return readThen(strings.Replace(name, now.Root, then.Root, 1)) }
			if got := describe(trace.New(now, then).TraceBlock(nowBlock, thenBlock, "test_thing.a")); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAllThatAValueIsMadeFrom(t *testing.T) {
	const one, many = `resource "test_thing" "one" {}`, `resource "test_thing" "many" { count = 2 }`
	for name, test := range map[string]struct{ source, want string }{
		"constants":               {thing(`note = "${local.a}${var.b}"`, local("a", "1"), `variable "b" { default = 2 }`), "literal 2 local.a; literal 3 var.b"},
		"a variable of no file":   {thing(`note = var.b`, `variable "b" {}`), "outside 2 var.b"},
		"another resource":        {thing(`note = resource.test_thing.one.name`, one), "object 1 test_thing.one"},
		"one of its instances":    {thing(`note = test_thing.many[1].id`, many), "object 1 test_thing.many[1]"},
		"all of its instances":    {thing(`ports = test_thing.many[*].id`, many), "object 1 test_thing.many[0]; object 1 test_thing.many[1]"},
		"the time":                {thing(`note = local.a`, local("a", `formatdate("YYYY", timestamp())`)), "always-new 2 local.a; literal 2 local.a"},
		"a file":                  {thing(`note = file("main.tf")`), "file 1 note; literal 1 note"},
		"the machine":             {thing(`note = path.cwd`), "outside 1 note"},
		"not the module's folder": {thing(`note = path.module`), ""},
	} {
		t.Run(name, func(t *testing.T) {
			version, block := load(t, test.source)
			if got := describe(trace.New(version, nil).TraceBlock(block, nil, "test_thing.a")); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

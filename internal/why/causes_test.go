package why_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestChangesFollowTheirCauses(t *testing.T) {
	moved := thing("a", `zone = "«east|west»"`)
	replaced := planned("replace", "a", `before = { id = "1", zone = "east", size = 1 }`, `after = { id = unknown, zone = "west" }`, `forced = ["zone"]`)
	follows := planned("update", "b", `before = { id = "b", note = "1" }`, "after = { note = unknown }")
	lookup := func(arguments ...string) string { return block(`data "test_thing" "d"`, arguments...) }
	readsLookup := thing("b", "note = data.test_thing.d.note")
	deferred := func(reason string) string {
		return planned("read", "data.test_thing.d", `after = { note = unknown }`, `stored = { note = "1" }`, `reason = "read_because_`+reason+`"`)
	}
	expectCauses(t, map[string]expectation{
		"through a reference": {situation{source: moved + thing("b", "note = test_thing.a.id"), plan: replaced + follows}, "edit 2: b a"},
		"through a local value and a module": {situation{
			source: moved + "locals { id = test_thing.a.id }\n" + block(`module "m"`, `source = "./m"`, "id = local.id") + "-- m/main.tf --\nvariable \"id\" {}\n" + thing("b", "note = var.id"),
			plan:   replaced + planned("update", "module.m.test_thing.b", `before = { note = "1" }`, "after = { note = unknown }"),
		}, "edit 2: module.m.b a"},
		"not through an attribute that stays": {situation{
			source: moved + thing("b", `note = "«x|y»${test_thing.a.size}"`), plan: replaced + planned("update", "b", `before = { note = "x1" }`, `after = { note = "y1" }`),
		}, "edit 2: a; edit 5: b"},
		"through replace_triggered_by": {situation{
			source: moved + thing("b", "lifecycle { replace_triggered_by = [test_thing.a] }"),
			plan:   replaced + planned("replace", "b", `before = { id = "b" }`, "after = { id = unknown }", `reason = "replace_by_triggers"`),
		}, "edit 2: a b"},
		"through a data source's argument": {
			situation{source: moved + lookup("name = test_thing.a.id") + readsLookup, plan: replaced + deferred("config_unknown") + follows},
			"edit 2: b a",
		},
		"through a data source that waits for what it names": {
			situation{source: moved + lookup("name = test_thing.a.size") + readsLookup, plan: replaced + deferred("dependency_pending") + follows}, "edit 2: b a",
		},
		"a depends_on": {situation{source: moved + lookup("depends_on = [test_thing.a]") + readsLookup, plan: replaced + deferred("dependency_pending") + follows}, "edit 2: a; deferred-read 5: b"},
		"a data source with a new result": {situation{
			source: lookup() + readsLookup,
			plan:   planned("lookup", "data.test_thing.d", `before = { note = "2" }`, `stored = { note = "1" }`) + planned("update", "b", `before = { note = "1" }`, `after = { note = "2" }`),
		}, "lookup-changed 1: b"},
		"a data source that is asked something else": {situation{
			source: lookup(`name = "«x|y»"`) + readsLookup, git: committed,
			plan: planned("lookup", "data.test_thing.d", `before = { name = "y", note = "2" }`, `stored = { name = "x", note = "1" }`) + planned("update", "b", `before = { note = "1" }`, `after = { note = "2" }`),
		}, "edit 2: b"},
		"a data source whose last result is not known": {situation{
			source: lookup() + readsLookup, plan: planned("lookup", "data.test_thing.d", `before = { note = "2" }`) + planned("update", "b", `before = { note = "1" }`, `after = { note = "2" }`),
		}, "undecided 4: b"},
		"the time":                     {situation{source: "locals { now = timestamp() }\n" + thing("b", "note = local.now"), plan: follows}, "always-new 1: b"},
		"the time, only just put in":   {situation{source: thing("b", `note = «"1"|timestamp()»`), plan: follows}, "always-new 2: b"},
		"a count that follows an edit": {situation{source: "locals { n = «1|2» }\n" + thing("a", "count = local.n"), plan: planned("keep", "a[0]", "before = {}") + planned("create", "a[1]", "after = {}")}, "edit 1: a[1]"},
		"the provider's default tags": {situation{
			source: block(`provider "test"`, `default_tags { tags = { team = "«red|blue»" } }`) + thing("a", "tags = {}"), git: committed,
			plan: planned("update", "a", `stored = { tags = {} }`, `before = { tags = { team = "red" }, tags_all = { team = "red" } }`, `after = { tags = {}, tags_all = { team = "blue" } }`),
		}, "edit 2: a"},
	})
}

func TestWholeResources(t *testing.T) {
	exists := `before = { id = "1", name = "a" }`
	other := thing("z")
	replacedBecause := func(reason string) string {
		return planned("replace", "a", exists, "after = { id = unknown }", `reason = "`+reason+`"`)
	}
	expectCauses(t, map[string]expectation{
		"new":     {situation{source: thing("a"), plan: planned("create", "a", "after = {}")}, "new 1: a"},
		"removed": {situation{source: other, plan: planned("destroy", "a", exists, `reason = "delete_because_no_resource_config"`)}, "removed 0: a"},
		"a new module": {situation{
			source: block(`module "m"`, `source = "./m"`) + "-- m/main.tf --\n" + thing("a") + thing("b"),
			plan:   planned("create", "module.m.test_thing.a", "after = {}") + planned("create", "module.m.test_thing.b", "after = {}"),
		}, "new 1: module.m.a module.m.b"},
		"forgotten": {
			situation{source: block("removed", "from = test_thing.a", "lifecycle { destroy = false }"), plan: planned("forget", "a", exists)},
			"forgotten 1: a",
		},
		"imported": {
			situation{
				source: thing("a", "size = 2") + block("import", "to = test_thing.a", `id = "1"`),
				plan:   planned("update", "a", "before = { size = 1 }", "after = { size = 2 }", "imported = true"),
			},
			"imported 4: a",
		},
		"moved": {
			situation{
				source: thing("a") + block("moved", "from = test_thing.old", "to = test_thing.a"),
				plan:   planned("keep", "a", exists, `moved_from = "test_thing.old"`),
			},
			"moved 3: a",
		},
		"tainted":      {situation{source: thing("a"), plan: replacedBecause("replace_because_tainted")}, "tainted 1: a"},
		"requested":    {situation{source: thing("a"), plan: replacedBecause("replace_by_request")}, "requested 1: a"},
		"destroy mode": {situation{source: thing("a"), plan: planned("destroy", "a", exists)}, "requested 0: a"},
		"deposed":      {situation{source: thing("a"), plan: planned("destroy", "a", exists, `deposed = "0001"`)}, "removed 1: a"},
		"vanished":     {situation{source: thing("a"), plan: planned("create", "a", `stored = { id = "1" }`, "after = {}")}, "drift 1: a"},
	})
}

func TestRenames(t *testing.T) {
	const gone = `reason = "delete_because_no_resource_config"`
	rename := func(old, written, after string) situation {
		return situation{
			source: thing("«old|new»", written),
			plan:   planned("destroy", "old", "before = { "+old+" }", gone) + planned("create", "new", "after = { id = unknown, "+after+" }"),
		}
	}
	expectCauses(t, map[string]expectation{
		"the same object":                     {rename(`id = "1", name = "db"`, `name = "db"`, `name = "db"`), "renamed 1: new old"},
		"another name":                        {rename(`id = "1", name = "db"`, `name = "cache"`, `name = "cache"`), "removed 0: old; new 1: new"},
		"an edit too, under the same id":      {rename(`id = "db", name = "db", size = 1`, "name = \"db\"\nsize = 2", `name = "db", size = 2`), "renamed 1: new old"},
		"an edit too, under an id of its own": {rename(`id = "1", name = "db", size = 1`, "name = \"db\"\nsize = 2", `name = "db", size = 2`), "removed 0: old; new 1: new"},
		"the same name in another zone":       {rename(`id = "db", name = "db", zone = "a"`, "name = \"db\"\nzone = \"b\"", `name = "db", zone = "b"`), "removed 0: old; new 1: new"},
		"from count to for_each": {situation{
			source: thing("a", `for_each = toset(["x"])`, "name = each.key"),
			plan:   planned("destroy", "a[0]", `before = { id = "1", name = "x" }`, `reason = "delete_because_wrong_repetition"`) + planned("create", `a["x"]`, `after = { id = unknown, name = "x" }`),
		}, `renamed 1: a["x"] a[0]`},
		"two that refer to each other": {situation{
			source: thing("p", `name = "p"`) + block(`resource "test_part" "c"`, "parent = test_thing.p.id"),
			plan: planned("destroy", "p0", `before = { id = "17", name = "p" }`, gone) + planned("create", "p", `after = { id = unknown, name = "p" }`) +
				planned("destroy", "test_part.c0", `before = { id = "2", parent = "17" }`, gone) + planned("create", "test_part.c", "after = { id = unknown, parent = unknown }"),
		}, "renamed 1: p p0; renamed 4: test_part.c test_part.c0"},
	})
}

func TestIndexShifts(t *testing.T) {
	counted := func(names string) string {
		return "locals { names = [" + names + "] }\n" + thing("a", "count = length(local.names)", "name = local.names[count.index]")
	}
	renamed := func(index, from, to string) string {
		return planned("update", "a["+index+"]", `before = { name = "`+from+`" }`, `after = { name = "`+to+`" }`)
	}
	last := planned("destroy", "a[1]", `before = { name = "y" }`, `reason = "delete_because_count_index"`)
	expectCauses(t, map[string]expectation{
		"the first element went": {situation{source: counted(`«"x", |»"y"`), plan: renamed("0", "x", "y") + last}, "index-shift 3: a[0] a[1]"},
		"two elements swapped": {
			situation{source: counted(`«"x", "y"|"y", "x"»`), plan: renamed("0", "x", "y") + renamed("1", "y", "x")},
			"index-shift 3: a[0] a[1]",
		},
		"the last element went": {situation{source: counted(`"x"«, "y"|»`), plan: planned("keep", "a[0]", `before = { name = "x" }`) + last}, "edit 1: a[1]"},
		"values that coincide": {
			situation{source: counted(`«"x", "y"|"y", "z"»`), plan: renamed("0", "x", "y") + renamed("1", "y", "z")},
			"edit 1: a[0] a[1]",
		},
	})
}

func TestChangesThatComeBack(t *testing.T) {
	unchanged := func(argument, before, after string) situation {
		return situation{source: thing("a", argument), plan: update(before, after)}
	}
	expectCauses(t, map[string]expectation{
		"another unit":             {unchanged(`note = "60m"`, `note = "1h"`, `note = "60m"`), "spelling 2: a"},
		"another order":            {unchanged(`ports = [1, 2]`, `ports = [2, 1]`, `ports = [1, 2]`), "spelling 2: a"},
		"an order that was edited": {unchanged(`ports = [«2, 1|1, 2»]`, `ports = [2, 1]`, `ports = [1, 2]`), "edit 2: a"},
		"a unit that was edited":   {unchanged(`note = "«1h|60m»"`, `note = "1h"`, `note = "60m"`), "edit 2: a"},
		"another unit, with no API": {situation{
			source: block(`resource "terraform_data" "a"`, `input = "60m"`), git: noRepository,
			plan: planned("update", "terraform_data.a", `before = { input = "1h" }`, `after = { input = "60m" }`),
		}, "edit 2: terraform_data.a"},
		"a default of the API":  {unchanged(`name = "a"`, `mode = "auto"`, `mode = null`), "unwritten 1: a"},
		"a key of the API":      {unchanged(`tags = {}`, `tags = { by = "api" }`, `tags = {}`), "unwritten 2: a"},
		"an element of the API": {unchanged(`ports = [1]`, `ports = [1, 9]`, `ports = [1]`), "unwritten 2: a"},
		"a member of the API": {
			unchanged(`note = jsonencode({ a = 1 })`, `note = jsonencode({ a = 1, b = 2 })`, `note = jsonencode({ a = 1 })`),
			"unwritten 2: a",
		},
		"a member that was lost": {
			unchanged(`note = jsonencode({ a = 1, b = 2 })`, `note = jsonencode({ a = 1 })`, `note = jsonencode({ a = 1, b = 2 })`),
			"not-kept 2: a",
		},
		"a list that is not emptied": {unchanged(`ports = []`, `ports = [9]`, `ports = []`), "not-kept 2: a"},
		"an empty block":             {unchanged(`rule {}`, `rule = []`, `rule = [{ port = null }]`), "empty 2: a"},
		"a block that is off":        {unchanged(`rule { enabled = false }`, `rule = []`, `rule = [{ enabled = false }]`), "empty 2: a"},
		"a false that reads true":    {unchanged(`tls = false`, `tls = true`, `tls = false`), "not-kept 2: a"},
		"an unknown value":           {unchanged(`name = "a"`, `link = "x"`, `link = unknown`), "provider-unknown 1: a"},
		"nothing that shows":         {unchanged(`name = "a"`, `size = 1`, `size = 1`), "undecided 1: a"},
		"only the sensitivity": {situation{
			source: block(`variable "v"`, `default = "x"`, "«|sensitive = true»") + thing("a", "note = var.v"),
			plan:   planned("update", "a", `before = { note = "x" }`, `becomes_sensitive = ["note"]`),
		}, "sensitivity 1: a"},
		"two that write one object": {situation{
			source: thing("a", `name = "shared"`, `groups = ["first"]`) + thing("twin", `name = "shared"`, `groups = ["second"]`),
			plan: planned("update", "a", `stored = { groups = ["first"] }`, `before = { id = "shared", name = "shared", groups = ["second"] }`, `after = { groups = ["first"] }`) +
				planned("keep", "twin", `before = { id = "shared", name = "shared", groups = ["second"] }`),
		}, "managed-twice 3: a"},
	})
}

func TestDrift(t *testing.T) {
	withSchema := func(string, protocol.SchemaKind, string) *protocol.BlockSchema {
		return providertest.SampleResourceSchema()
	}
	refreshed := func(stored, found string) situation {
		return situation{
			source:   thing("a", `name = "a"`),
			schemaOf: withSchema,
			plan:     planned("keep", "a", "stored = { "+stored+" }", `before = { id = "a", name = "a", `+found+" }"),
		}
	}
	meddled := func(after string) string {
		return planned("update", "a", "stored = { size = 1 }", "before = { size = 9 }", "after = { size = "+after+" }")
	}
	expectCauses(t, map[string]expectation{
		"put back":      {situation{source: thing("a", "size = 1"), plan: meddled("1")}, "drift 2: a"},
		"under an edit": {situation{source: thing("a", "size = «1|2»"), plan: meddled("2")}, "drift 2: a; edit 2: a"},
		"passed on to another resource": {situation{
			source: thing("a") + thing("b", "note = test_thing.a.link"),
			plan:   planned("keep", "a", `stored = { link = "x" }`, `before = { link = "y" }`) + planned("update", "b", `before = { note = "x" }`, `after = { note = "y" }`),
		}, "drift 1: b"},
		"a rule that the plan leaves":   {refreshed("rule = []", "rule = [{ port = 22 }]"), "outside the plan: a rule"},
		"a value that the plan leaves":  {refreshed("size = 1", "size = 9"), "outside the plan: a size"},
		"a value that nobody can set":   {refreshed(`link = "x"`, `link = "y"`), ""},
		"a list that was never read":    {refreshed("groups = null", `groups = ["x"]`), ""},
		"a refresh that tidies":         {refreshed("groups = null", "groups = []"), ""},
		"a refresh in another spelling": {refreshed(`note = "tcp"`, `note = "TCP"`), ""},
	})
}

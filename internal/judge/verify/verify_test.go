package verify_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

type resource = providertest.FakeResourceType

var (
	thing  = watchtest.SampleResourceHCL
	stores = providertest.SimulateAPIOverridingArguments
)

func TestReadingBack(t *testing.T) {
	alwaysUnknown := func(names ...string) func(prior, proposed cty.Value) cty.Value {
		return func(_, proposed cty.Value) cty.Value {
			for _, name := range names {
				proposed = providertest.WithAttribute(proposed, name, cty.DynamicVal)
			}
			return proposed
		}
	}
	hidesDocuments := func(stored string) resource {
		return resource{
			Store: func(_, written cty.Value) cty.Value {
				return providertest.WithAttribute(written, "note", cty.StringVal(stored))
			},
			Plan: func(prior, proposed cty.Value) cty.Value {
				if prior.IsNull() {
					return proposed
				}
				return prior
			},
		}
	}
	const ignoreSize = "lifecycle { ignore_changes = [size] }"
	for name, test := range map[string]struct {
		resource       resource
		before, source string
		want           string
	}{
		"a faithful API":       {resource{}, "", thing("size = 3", `tags = { a = "b" }`), ""},
		"another value":        {resource{Store: stores("{ size = 8 }")}, "", thing("size = 3"), "warning changed a size"},
		"false becomes true":   {resource{Store: stores("{ enabled = true }")}, "", thing("enabled = false"), "warning changed a enabled"},
		"true becomes false":   {resource{Store: stores("{ enabled = false }")}, "", thing("enabled = true"), "warning changed a enabled"},
		"a dropped value":      {resource{Store: stores(`{ note = "" }`)}, "", thing(`note = "x"`), "warning dropped a note"},
		"a dropped key":        {resource{Store: stores(`{ tags = { a = "1" } }`)}, "", thing(`tags = { a = "1", b = "2" }`), `warning dropped a tags["b"]`},
		"a dropped block":      {resource{Store: stores("{ rule = [] }")}, "", thing("rule { port = 1 }"), "warning dropped a rule"},
		"inside a block":       {resource{Store: stores("{ rule = [{ port = 2 }] }")}, "", thing("rule { port = 1 }"), "warning changed a rule[0].port"},
		"a dropped element":    {resource{Store: stores(`{ groups = ["a"] }`)}, "", thing(`groups = ["a", "b"]`), "warning dropped a groups"},
		"an added element":     {resource{Store: stores(`{ groups = ["a", "b"] }`)}, "", thing(`groups = ["a"]`), "warning perpetual-diff a groups"},
		"an unwritten value":   {resource{Store: stores("{ size = 8 }")}, "", thing(), "warning perpetual-diff a size"},
		"another order":        {resource{Store: stores("{ ports = [2, 1] }")}, "", thing("ports = [1, 2]"), "warning perpetual-diff a ports"},
		"two faults":           {resource{Store: stores(`{ size = 8, note = "y" }`)}, "", thing("size = 3", `note = "x"`), "warning changed a size; warning changed a note"},
		"an ignored update":    {resource{Store: providertest.SimulateAPIIgnoringUpdates}, thing("size = 3"), thing("size = 4"), "warning not-applied a size"},
		"it would be replaced": {resource{Store: stores(`{ zone = "b" }`), ForceNew: []string{"zone"}}, "", thing(`zone = "a"`), "error changed a zone"},
		"it is gone":           {resource{Store: func(_, written cty.Value) cty.Value { return cty.NullVal(written.Type()) }}, "", thing(), "warning dropped a"},

		"a member of a document": {hidesDocuments(`{"a": 1}`), "", thing(`note = jsonencode({ a = 1, retries = 5 })`), "warning dropped a note"},
		"a member of YAML":       {hidesDocuments("a: 1\nb: 2\n"), "", thing(`note = "a: 1\nb: 2\nretries: 5\n"`), "warning dropped a note"},
		"a removed value that is still computed": {
			resource{Store: stores(`{ link = "{\"debug\": \"verbose\"}" }`)}, thing(`groups = ["verbose"]`), thing(), "warning not-applied a groups",
		},

		"a member under another name":      {hidesDocuments(`{"RetryCount": "5", "b": "kept"}`), "", thing(`note = jsonencode({ retry_count = 7, a = "kept" })`), ""},
		"an empty member":                  {hidesDocuments(`{"a": 1}`), "", thing(`note = jsonencode({ a = 1, on = false, list = [] })`), ""},
		"a member that is ignored":         {hidesDocuments(`{}`), "", thing(`note = jsonencode({ a = 1 })`, "lifecycle { ignore_changes = [note] }"), ""},
		"an old name in a slug":            {resource{Store: stores(`{ link = "first" }`)}, thing(`note = "first"`), thing(`note = "second"`), ""},
		"a value that only moved":          {resource{Store: stores(`{ link = "[\"verbose\"]" }`)}, thing(`note = "verbose"`), thing(`zone = "verbose"`), ""},
		"a value that the API chose":       {resource{Store: stores(`{ account = "chosen", link = "x" }`)}, "", thing(), ""},
		"always unknown":                   {resource{Plan: alwaysUnknown("link")}, "", thing(), "warning perpetual-diff a link"},
		"several always unknown":           {resource{Plan: alwaysUnknown("link", "account")}, "", thing(), "warning perpetual-diff a"},
		"unknown only as a side effect":    {resource{Plan: alwaysUnknown("link"), Store: stores("{ size = 8 }")}, "", thing("size = 3"), "warning changed a size"},
		"empty for null, as a side effect": {resource{Legacy: true, Store: stores(`{ size = 8, note = "" }`)}, "", thing("size = 3"), "warning changed a size"},
		"ignore_changes":                   {resource{Store: stores("{ size = 8 }")}, "", thing("size = 3", ignoreSize), ""},
		"ignore_changes of another":        {resource{Store: stores(`{ size = 8, note = "y" }`)}, "", thing("size = 3", `note = "x"`, ignoreSize), "warning changed a note"},
		"ignore_changes = all":             {resource{Store: stores("{ size = 8 }")}, "", thing("size = 3", "lifecycle { ignore_changes = all }"), ""},
		"an ignored key":                   {resource{Store: stores(`{ tags = { a = "2" } }`)}, "", thing(`tags = { a = "1" }`, `lifecycle { ignore_changes = [tags["a"]] }`), ""},
		"a key after a dot is not ignored": {resource{Store: stores(`{ tags = { a = "2" } }`)}, "", thing(`tags = { a = "1" }`, "lifecycle { ignore_changes = [tags.a] }"), `warning changed a tags["a"]`},
		"a read that is refused":           {resource{Read: func(cty.Value) (cty.Value, error) { return cty.NilVal, errors.New("403") }}, "", thing(), "unverified a: reading it back failed: 403"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, test.resource)
			estate.Run("apply", test.before)
			if got := watchtest.SummarizeFindingsOnOneLine(estate.Run("apply", test.source)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOnlyASecondReadCounts(t *testing.T) {
	for name, first := range map[string]func(cty.Value) (cty.Value, error){
		"it lags":         func(stored cty.Value) (cty.Value, error) { return stores("{ size = 1 }")(stored, stored), nil },
		"it is not there": func(stored cty.Value) (cty.Value, error) { return cty.NullVal(stored.Type()), nil },
		"it fails once":   func(cty.Value) (cty.Value, error) { return cty.NilVal, errors.New("503") },
	} {
		var reads atomic.Int64
		estate := watchtest.New(t, resource{Read: func(stored cty.Value) (cty.Value, error) {
			if reads.Add(1) == 1 {
				return first(stored)
			}
			return stored, nil
		}})
		if result := estate.Run("apply", thing("size = 3")); watchtest.SummarizeFindingsOnOneLine(result) != "" || result.Verified != 1 || reads.Load() != 2 {
			t.Errorf("%s: got %q after %d reads", name, watchtest.SummarizeFindingsOnOneLine(result), reads.Load())
		}
	}
}

func TestASlowAPIGetsTime(t *testing.T) {
	const settleTime = 20 * time.Second
	tests := map[string]struct {
		// lags holds how long the API takes to show the update of each resource.
		lags []time.Duration
		want string
		// took is how long the verification takes.
		took time.Duration
	}{
		"no lag":                            {[]time.Duration{0}, "", 0},
		"a short lag":                       {[]time.Duration{time.Second}, "", 2 * time.Second},
		"just within the settle time":       {[]time.Duration{settleTime}, "", settleTime},
		"just beyond it":                    {[]time.Duration{settleTime + time.Second}, "warning not-applied a[0] size", settleTime},
		"an API that has shown itself slow": {[]time.Duration{3 * time.Second, 3 * settleTime}, "", 3 * settleTime},
		"beyond even that":                  {[]time.Duration{3 * time.Second, 3*settleTime + time.Second}, "warning not-applied a[1] size", 3 * settleTime},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			// In this bubble the clock is not the real one.
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				estate := watchtest.New(t, resource{Read: func(stored cty.Value) (cty.Value, error) {
					index, err := strconv.Atoi(stored.GetAttr("name").AsString())
					if err == nil && time.Since(start) < test.lags[index] {
						stored = providertest.WithAttribute(stored, "size", cty.NumberIntVal(1))
					}
					return stored, err
				}})
				estate.Options.RereadDelay = 2 * time.Second
				estate.Options.SettleTime = settleTime
				estate.Options.Timeout = time.Hour
				const source = "resource \"test_thing\" \"a\" {\ncount = %d\nname = \"${count.index}\"\nsize = %d\n}"
				estate.Run("apply", fmt.Sprintf(source, len(test.lags), 1))
				got := watchtest.SummarizeFindingsOnOneLine(estate.Run("apply", fmt.Sprintf(source, len(test.lags), 2)))
				if got != test.want || time.Since(start) != test.took {
					t.Errorf("got %q after %s", got, time.Since(start))
				}
			})
		})
	}
}

func TestNothingWaitsForALossThatIsNoLag(t *testing.T) {
	tests := map[string]struct {
		resource       resource
		before, source string
	}{
		"another spelling":    {resource{Store: stores(`{ note = "TCP" }`)}, "", thing(`note = "tcp"`)},
		"an unwritten value":  {resource{Store: stores("{ size = 8 }")}, "", thing()},
		"a loss known before": {resource{Store: stores("{ size = 8 }")}, thing("size = 3"), thing("size = 3")},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				estate := watchtest.New(t, test.resource)
				estate.Run("apply", test.before)
				estate.Options.RereadDelay = 2 * time.Second
				estate.Options.SettleTime = 20 * time.Second
				start := time.Now()
				if result := estate.Run("apply", test.source); len(result.Findings) != 1 || time.Since(start) != 2*time.Second {
					t.Errorf("got %q after %s", watchtest.SummarizeFindingsOnOneLine(result), time.Since(start))
				}
			})
		})
	}
}

func TestOnlyWhatIsKnownIsSaidOfLaterPlans(t *testing.T) {
	const always = "Every later plan"
	losesSize := resource{Store: stores("{ size = 8 }")}
	forgetsSizeOnUpdate := resource{Store: func(old, written cty.Value) cty.Value {
		if old.IsNull() {
			return written
		}
		return providertest.WithAttribute(written, "size", cty.NumberIntVal(8))
	}}
	tests := map[string]struct {
		resource       resource
		before, source string
		recurs         bool
	}{
		"a create lost it":                      {losesSize, "", thing("size = 3"), false},
		"a create added it":                     {losesSize, "", thing(), false},
		"an update of another argument lost it": {forgetsSizeOnUpdate, thing("size = 3"), thing("size = 3", `note = "x"`), false},
		"an update tried it":                    {losesSize, thing("size = 3"), thing("size = 3"), true},
		"an update tried to remove it":          {losesSize, thing(), thing(), true},
		"only a create can try it":              {resource{Store: stores("{ size = 8 }"), ForceNew: []string{"size"}}, "", thing("size = 3"), true},
		"it is another spelling":                {resource{Store: stores(`{ note = "TCP" }`)}, "", thing(`note = "tcp"`), true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, test.resource)
			estate.Run("apply", test.before)
			found := estate.Run("apply", test.source).Findings[0]
			saysNever := strings.Contains(found.Summary, "never")
			if strings.Contains(found.Detail, always) != test.recurs || saysNever && !test.recurs {
				t.Errorf("got %q: %q", found.Summary, found.Detail)
			}
		})
	}
}

func TestAnUnwrittenValueHasNoSpelling(t *testing.T) {
	respells := resource{Plan: func(prior, proposed cty.Value) cty.Value {
		if prior.IsNull() || prior.GetAttr("account").IsNull() {
			return proposed
		}
		return providertest.WithAttribute(proposed, "account", cty.StringVal(strings.ToUpper(prior.GetAttr("account").AsString())))
	}}
	const owner = "resource \"test_thing\" \"owner\" {\nname = \"a\"\naccount = \"operations\"\n}\n"
	found := watchtest.New(t, respells).Run("apply", thing()+owner).Findings[0]
	if found.Address != "test_thing.a" || strings.Contains(found.Detail, "written value") || !slices.Equal(found.Related, []string{"test_thing.owner"}) {
		t.Errorf("got %s, related to %v: %s", found.Address, found.Related, found.Detail)
	}
}

func TestSkippedTypesAreNotRead(t *testing.T) {
	estate := watchtest.New(t, resource{Store: stores("{ size = 8 }")})
	estate.Options.Skip = []string{"test_*"}
	got := watchtest.SummarizeFindingsOnOneLine(estate.Run("apply", thing("size = 3")))
	if got != "unverified a: its type is on the skip list" || estate.Provider.CallCount(protocol.Read) != 0 {
		t.Errorf("got %q after %d reads", got, estate.Provider.CallCount(protocol.Read))
	}
}

func TestEveryReadIsListed(t *testing.T) {
	provider := providertest.New(map[string]resource{"thing": {Schema: providertest.SampleResourceSchema()}})
	instance := &record.ProviderProcess{
		Caller:   provider,
		Provider: &record.Provider{Schemas: func() (*protocol.ProviderSchemas, error) { return provider.Schemas, nil }},
	}
	attributes := map[string]cty.Value{}
	for _, field := range providertest.SampleResourceSchema().Fields {
		attributes[field.Name] = cty.NullVal(field.Type)
	}
	object, err := providertest.SampleResourceSchema().EncodeValue(cty.ObjectVal(attributes))
	if err != nil {
		t.Fatal(err)
	}
	applied := &record.Call{Instance: instance, RPC: protocol.Apply, Type: "thing", Config: object, Result: object}
	outcome := verify.RefreshAndPlanResourcesAfterApply(t.Context(), []*record.Call{applied}, verify.Options{
		Parallelism: 1, Unfit: func(*record.Call) error { return nil }, Progress: func() {},
	})
	if len(outcome.Losses) != 1 || len(outcome.Reads) != 2 {
		t.Errorf("got %d reads and %d losses, want both reads of an object that is gone", len(outcome.Reads), len(outcome.Losses))
	}
}

package probe_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// writes keeps each value that an argument had in a write, with MARK for the random part of a name.
type writes struct {
	mu     sync.Mutex
	values []string
}

// of returns a Resource.Refuse that refuses nothing.
func (w *writes) of(argument string) func(old, written cty.Value) []*pb.Diagnostic {
	return func(_, written cty.Value) []*pb.Diagnostic {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, leaf := range compare.PrimitiveLeaves(at(written, argument)) {
			if text := withoutMarks(compare.PrimitiveAsString(leaf)); !slices.Contains(w.values, text) {
				w.values = append(w.values, text)
			}
		}
		return nil
	}
}

func computedID() *protocol.AttributeOrBlockSchema {
	return &protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true}
}

func TestAnObjectOfTheWrittenNameIsLeftAlone(t *testing.T) {
	schema := schemaWith(optional("deletion_protection", cty.Bool), optional("size", cty.Number))
	w := newWorld(t, providertest.FakeResourceType{Schema: schema, Store: drops("size")})
	w.options.BugReports = true
	existing := providertest.ObjectFromHCL(schema, `{ id = "a", name = "a", deletion_protection = true }`)
	w.provider.SetRemoteObject("test_thing", "a", existing)

	outcome := w.run(t.Context(), oneThing)
	if !w.provider.RemoteObject("test_thing", "a").RawEquals(existing) || len(w.provider.RemoteObjectKeys()) != 1 {
		t.Errorf("the API holds %v", w.provider.RemoteObjectKeys())
	}
	reported, err := json.Marshal([]any{outcome.Findings, outcome.Unverified})
	w.must(err)
	if mark.Match(reported) || !strings.Contains(outcome.Findings[0].Probe.Configurations[0], `= "a"`) {
		t.Errorf("the report does not have the written name: %s", reported)
	}
}

func TestThePromptHasTheNamesThatAreCreated(t *testing.T) {
	var created string
	w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(), Refuse: func(_, written cty.Value) []*pb.Diagnostic {
		if !written.IsNull() {
			created = written.GetAttr("name").AsString()
		}
		return nil
	}})
	prepared := w.prepare(`
resource "test_other" "base" { name = "base" }
resource "test_thing" "a" { name = "${test_other.base.name}-child" }`)
	defer prepared.Close()
	announced := prepared.ListObjectsToCreateAndDestroy()[0].Probed[1].Description
	prepared.Run(t.Context())
	if announced != fmt.Sprintf("name = %q", created) || withoutMarks(created) != "baseMARK-child" {
		t.Errorf("announced %s, and created %s", announced, created)
	}
}

func TestALiteralFollowsItsParentsName(t *testing.T) {
	for _, dependsOn := range []string{"", "depends_on = [test_other.base]"} {
		var w *world
		schema := schemaWith(required("other_name", ""))
		w = newWorld(t, providertest.FakeResourceType{Schema: schema, Refuse: func(_, written cty.Value) []*pb.Diagnostic {
			if !written.IsNull() && !mark.MatchString(compare.IDAttribute(w.provider.RemoteObject("test_other", written.GetAttr("other_name").AsString()))) {
				t.Errorf("%q: written with %#v", dependsOn, written)
			}
			return nil
		}})
		outcome := w.probe(
			"resource \"test_thing\" \"a\" {\nname = \"a\"\nother_name = \"base\"\n" + dependsOn + "\n}\nresource \"test_other\" \"base\" { name = \"base\" }",
		)
		if outcome.Verified != 2 {
			t.Errorf("%q: %s", dependsOn, gaps(outcome))
		}
	}
}

func TestALiteralDoesNotMoveAFindingToAnotherResource(t *testing.T) {
	w := newWorldWith(t, "test_link", providertest.FakeResourceType{Schema: schemaWith(optional("size", cty.Number)), Store: drops("size")})
	outcome := w.probe(`
resource "test_link" "first" { name = "first" }
resource "test_link" "second" { name = "second" }
resource "test_other" "user" {
  name = "user"
  link = "first"
}`)
	if len(outcome.Findings) != 1 || outcome.Findings[0].Address != "test_link.first" {
		t.Errorf("%+v", outcome.Findings)
	}
}

func TestATrialPointsAtNoStrangersObject(t *testing.T) {
	var seen writes
	members := &protocol.AttributeOrBlockSchema{Name: "members", Type: cty.List(cty.String), Optional: true, Description: "Can be `admin` or `nobody`."}
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(members, optional("team_id", cty.Number), optional("allow_overwrite", cty.Bool)), Refuse: seen.of("members"),
	}).probe(oneThing)
	for _, value := range seen.values {
		if !strings.Contains(value, "tfw") {
			t.Errorf("members held %q", value)
		}
	}
	if got := fmt.Sprint(outcome.Table); got != "[{test_thing 3 1 0 map[withheld:2] false}]" {
		t.Errorf("%s: %s", got, gaps(outcome))
	}
}

func TestASettingIsProbedOnlyInsideACopy(t *testing.T) {
	for backend, want := range map[string][]string{`"existing"`: nil, "test_other.base.name": {"baseMARK"}} {
		var seen writes
		outcome := newWorldWith(t, "test_backend_config", providertest.FakeResourceType{
			Schema: protocol.NewBlockSchema(computedID(), required("backend", ""), optional("size", cty.Number)), Refuse: seen.of("backend"),
			ID: func(object cty.Value) string { return object.GetAttr("backend").AsString() + "/config" },
		}).probe("resource \"test_other\" \"base\" { name = \"base\" }\nresource \"test_backend_config\" \"a\" { backend = " + backend + " }")
		isListed := strings.Contains(gaps(outcome), "test_backend_config.a not probed: it would change the object that its backend refers to")
		if !slices.Equal(seen.values, want) || isListed != (want == nil) {
			t.Errorf("%s: written to %q; %s", backend, seen.values, gaps(outcome))
		}
	}
}

func TestAnObjectWithoutANameIsProbedOnlyIfAReadFindsNone(t *testing.T) {
	withID := protocol.NewBlockSchema(computedID(), optional("size", cty.Number))
	withoutID := protocol.NewBlockSchema(optional("size", cty.Number))
	for _, schema := range []*protocol.BlockSchema{withID, withoutID} {
		for _, exists := range []bool{true, false} {
			w := newWorld(t, providertest.FakeResourceType{Schema: schema, ID: func(cty.Value) string { return "only" }})
			if exists {
				w.provider.SetRemoteObject("test_thing", "only", providertest.ObjectFromHCL(schema, `{ size = 7 }`))
			}
			outcome := w.run(t.Context(), `resource "test_thing" "a" {}`)
			isWritten := w.provider.CallCount(protocol.Apply) > 0
			isListed := strings.Contains(gaps(outcome), "a read could not rule out that the object already exists")
			if isWritten == exists || isListed != exists {
				t.Errorf("exists: %t, written: %t, %s", exists, isWritten, gaps(outcome))
			}
		}
	}
}

func TestANameThatTheAPIDictatesIsKeptOnlyInsideACopy(t *testing.T) {
	for database, isProbed := range map[string]bool{`"existing"`: false, "test_other.base.name": true} {
		outcome := newWorld(t, providertest.FakeResourceType{
			Schema: schemaWith(required("database", "")),
			Refuse: func(_, written cty.Value) []*pb.Diagnostic {
				return refusal(!written.IsNull() && !is(written, "name", "trigrams"), fmt.Sprintf("%#v is not available", at(written, "name")))
			},
		}).probe("resource \"test_other\" \"base\" { name = \"base\" }\nresource \"test_thing\" \"a\" {\nname = \"trigrams\"\ndatabase = " + database + "\n}")
		if strings.Contains(gaps(outcome), "test_thing.a not probed") == isProbed {
			t.Errorf("%s: %s", database, gaps(outcome))
		}
	}
}

func TestALifecycleThatForbidsADestroyIsRespected(t *testing.T) {
	for setting, want := range map[string]string{
		"prevent_destroy = true":  "it has prevent_destroy",
		"destroy = false":         "it has destroy = false",
		"destroy = var.destroy":   "it has destroy = false",
		"destroy = true":          "",
		"prevent_destroy = false": "",
	} {
		w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith()})
		outcome := w.probe("variable \"destroy\" { default = false }\nresource \"test_thing\" \"a\" {\nname = \"a\"\nlifecycle { " + setting + " }\n}")
		isWritten := w.provider.CallCount(protocol.Apply) > 0
		if isWritten != (want == "") || !strings.Contains(gaps(outcome), want) {
			t.Errorf("%s: written: %t, %s", setting, isWritten, gaps(outcome))
		}
	}
}

func TestACopyIsDeletedForGood(t *testing.T) {
	for name, hard := range map[string]cty.Value{"recovery_window_in_days": cty.Zero, "delete_all_versions": cty.True, "archive_on_destroy": cty.False} {
		outcome := newWorld(t, providertest.FakeResourceType{
			Schema:  schemaWith(optional(name, hard.Type())),
			Lingers: func(old cty.Value) bool { return !old.GetAttr(name).RawEquals(hard) },
		}).probe(oneThing)
		if outcome.Table[0].Tried != 1 {
			t.Errorf("%s: %s", name, gaps(outcome))
		}
	}
}

func TestADestroyedCopyIsGivenTimeToVanish(t *testing.T) {
	for staleReads, isListed := range map[int]bool{4: false, 100: true} {
		var destroyed cty.Value
		seen := 0
		w := newWorld(t, providertest.FakeResourceType{
			Schema: schemaWith(),
			Lingers: func(old cty.Value) bool {
				destroyed = old
				return true
			},
			Read: func(stored cty.Value) (cty.Value, error) {
				if !destroyed.IsNull() {
					seen++
				}
				if seen > staleReads {
					return compare.Absent, nil
				}
				return stored, nil
			},
		})
		if left := w.run(t.Context(), oneThing).Left; (len(left) > 0) != isListed {
			t.Errorf("after %d stale reads: %v", staleReads, left)
		}
	}
}

func TestACopyThatOutlivesItsDestroyIsListed(t *testing.T) {
	for want, thing := range map[string]providertest.FakeResourceType{
		"a read still finds the object":     {Schema: schemaWith(optional("size", cty.Number)), Lingers: func(cty.Value) bool { return true }},
		"it is only scheduled for deletion": {Schema: schemaWith(optional("deletion_window_in_days", cty.Number))},
	} {
		outcome := newWorld(t, thing).run(t.Context(), oneThing)
		left := withoutMarks(fmt.Sprint(outcome.Left))
		if len(outcome.Left) != 1 || !strings.Contains(left, want) || !strings.Contains(left, `(id "aMARK")`) {
			t.Errorf("left %s", left)
		}
		if slices.Contains(outcome.Closing, "every copy was destroyed") {
			t.Error(outcome.Closing)
		}
	}
}

func TestThePromptNamesAnExistingPlace(t *testing.T) {
	w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional("database", cty.String))})
	prepared := w.prepare("resource \"test_thing\" \"a\" {\nname = \"a\"\ndatabase = \"shared\"\n}")
	defer prepared.Close()
	if known := prepared.ListObjectsToCreateAndDestroy()[0].Probed[0].Description; !strings.HasSuffix(known, `, in the existing database "shared"`) {
		t.Errorf("got %s", known)
	}
}

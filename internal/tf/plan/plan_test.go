package plan_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

// withChange returns the JSON of a plan with one change of test_thing.a.
func withChange(change string) string {
	return `{"format_version": "1.2", "planned_values": {}, "resource_changes": [{"address": "test_thing.a", "mode": "managed", "change": {` + change + `}}]}`
}

func TestWhatIsNoPlanIsRefused(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"nothing":            {"", "neither a saved plan nor"},
		"the printed plan":   {"Terraform will perform hunter2", "neither a saved plan nor"},
		"half of it":         {withChange(`"actions": ["update"]`)[:70], "neither a saved plan nor"},
		"the streamed log":   {`{"@level": "info"}` + "\n" + `{"@level": "info"}`, "the log that `plan -json` prints"},
		"other JSON":         {`{"hunter2": 1}`, "not what `show -json` makes"},
		"a state":            {`{"format_version": "1.0", "values": {}}`, "describes a state"},
		"a later format":     {`{"format_version": "2.0", "planned_values": {}}`, `version "2.0"`},
		"a plan that failed": {`{"format_version": "1.2", "planned_values": {}, "errored": true}`, "the engine failed"},
		"a later action":     {withChange(`"actions": ["teleport"]`), "an action for test_thing.a"},
		"a wrong type":       {`{"format_version": "1.2", "planned_values": {}, "resource_changes": "hunter2"}`, "not laid out"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := plan.Parse([]byte(test.text), nil)
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func parseChange(t *testing.T, change string) *plan.ResourceInstance {
	t.Helper()
	made, err := plan.Parse([]byte(withChange(change)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return made.Instances[0]
}

func TestBothOrdersOfAReplacement(t *testing.T) {
	for _, actions := range []string{`["delete", "create"]`, `["create", "delete"]`, `["create", "forget"]`} {
		if got := parseChange(t, `"actions": `+actions).Action; got != plan.Replace {
			t.Errorf("%s is read as %s", actions, got)
		}
	}
}

func TestDifferencesWithoutASchema(t *testing.T) {
	for name, test := range map[string]struct {
		before, after, unknown string
		want                   int
	}{
		"a number beyond a float's precision": {`{"n": 9007199254740992}`, `{"n": 9007199254740993}`, "{}", 1},
		"a member that becomes unknown":       {`{"tags": {"a": "1"}}`, `{"tags": {}}`, `{"tags": {"a": true}}`, 1},
		"an edit that moves a set's elements": {`{"s": [{"k": "a", "v": 1}, {"k": "b", "v": 2}]}`, `{"s": [{"k": "b", "v": 2}, {"k": "a", "v": 3}]}`, "{}", 1},
		"nothing":                             {`{"a": [1]}`, `{"a": [1]}`, "{}", 0},
	} {
		t.Run(name, func(t *testing.T) {
			instance := parseChange(t, `"actions": ["update"], "before": `+test.before+`, "after": `+test.after+`, "after_unknown": `+test.unknown)
			if got := instance.PlannedAttributeChanges(); len(got) != test.want {
				t.Errorf("got %#v", got)
			}
		})
	}
}

func TestAMarkOnEitherSideHidesBoth(t *testing.T) {
	instance := parseChange(t, `"actions": ["update"], "before": {"b": [{"pin": "old"}], "n": "x"}, "after": {"b": [{"pin": "new"}], "n": "y"},
		"before_sensitive": {}, "after_sensitive": {"b": [{"pin": true}]}`)
	hidden := map[string]bool{}
	for value := range instance.SensitiveValues() {
		hidden[compare.PrimitiveAsString(value)] = true
	}
	steps, isSensitive := instance.CountPathStepsToSensitiveValue(cty.GetAttrPath("b").IndexInt(0).GetAttr("pin"))
	if !hidden["old"] || !hidden["new"] || hidden["x"] || steps != 3 || !isSensitive {
		t.Errorf("hidden are %v, after %d steps", hidden, steps)
	}
	if !instance.HasSensitiveValueAtPath(cty.GetAttrPath("b")) || instance.HasSensitiveValueAtPath(cty.GetAttrPath("n")) {
		t.Error("the wrong argument is said to hold a sensitive value")
	}
}

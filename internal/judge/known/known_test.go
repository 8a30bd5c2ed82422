package known_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const source = "registry.opentofu.org/hashicorp/test"

func fault(trigger finding.ConfigEditTriggeringFault) finding.Finding {
	return finding.Finding{
		Kind:     finding.Dropped,
		Severity: finding.Warning,
		Address:  `module.m["k"].test_thing.a`,
		Path:     trigger.Argument,
		Provider: &finding.ProgramNameAndVersion{
			Name:    source,
			Version: "1.0.0",
		},
		Probe: &finding.FaultReproductionSteps{Triggers: []finding.ConfigEditTriggeringFault{trigger}},
	}
}

// change plans what is written, unless planned is given.
func change(prior, config, planned string) known.PlannedChange {
	schema := providertest.SampleResourceSchema()
	c := known.PlannedChange{Source: source, Version: "1.0.0", Type: "test_thing", Schema: schema, Prior: compare.Absent}
	c.Config = providertest.ObjectFromHCL(schema, `{ name = "a", `+config+` }`)
	if c.Planned = c.Config; planned != "" {
		c.Planned = providertest.ObjectFromHCL(schema, `{ name = "a", `+planned+` }`)
	}
	if prior != "" {
		c.Prior = providertest.ObjectFromHCL(schema, `{ name = "a", `+prior+` }`)
	}
	return c
}

func TestMeet(t *testing.T) {
	for _, test := range []struct {
		name, trigger, only, prior, config, planned, want string
	}{
		{name: "set at creation", trigger: "size create set", config: "size = 3", want: "size"},
		{name: "not written", trigger: "size create set"},
		{name: "zero is not set", trigger: "size create set", config: "size = 0"},
		{name: "unknown may be null", trigger: "size create set", config: "size = unknown"},
		{name: "a fault of creation, in an update", trigger: "size create set", prior: "size = 0", config: "size = 3"},
		{name: "a fault of updates, at creation", trigger: "size update set", config: "size = 3"},
		{name: "set by an update", trigger: "size update set", prior: "size = 0", config: "size = 3", want: "size"},
		{name: "changed", trigger: "size update change", prior: "size = 2", config: "size = 3", want: "size"},
		{name: "left as it is", trigger: "size update change", prior: "size = 3", config: "size = 3"},
		{name: "a difference that the provider hides", trigger: "note update change", prior: `note = "a"`, config: `note = "A"`, planned: `note = "a"`},
		{name: "false", trigger: "enabled create zero", config: "enabled = false", want: "enabled"},
		{name: "true", trigger: "enabled create zero", config: "enabled = true"},
		{name: "emptied", trigger: "tags update zero", prior: `tags = { a = "b" }`, config: "tags = {}", want: "tags"},
		{name: "removed", trigger: "note update remove", prior: `note = "a"`, want: "note"},
		{name: "the API's default", trigger: "account update remove", prior: `account = "a"`, planned: `account = "a"`},
		{name: "the one value", trigger: "note create set", only: `"60s"`, config: `note = "60s"`, want: "note"},
		{name: "another value", trigger: "note create set", only: `"60s"`, config: `note = "1m0s"`},
		{name: "each block", trigger: "rule.port create set", config: `rule = [{ port = 1 }, { action = "a" }, { port = 2 }]`, want: "rule.0.port rule.2.port"},
		{name: "an empty block", trigger: "rule create zero", config: "rule = [{}]", want: "rule"},
		{name: "no block", trigger: "rule create zero"},
		{name: "an argument that the schema lacks", trigger: "size.unit create set", config: "size = 3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			words := strings.Fields(test.trigger)
			trigger := finding.ConfigEditTriggeringFault{
				Argument: words[0],
				When:     finding.CreateOrUpdatePhase(words[1]),
				Action:   finding.ArgumentEditAction(words[2]),
			}
			if test.only != "" {
				trigger.Only = json.RawMessage(test.only)
			}
			var got []string
			for _, match := range known.ProviderFaultsFromFindings([]finding.Finding{fault(trigger), fault(trigger)}).TriggeredBy(change(test.prior, test.config, test.planned)) {
				var steps []string
				for _, step := range match.Path {
					steps = append(steps, compare.PrimitiveAsString(compare.StepKey(step)))
				}
				got = append(got, strings.Join(steps, "."))
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestOnlyThisProviderVersion(t *testing.T) {
	found := fault(finding.ConfigEditTriggeringFault{Argument: "size", When: finding.OnCreate, Action: finding.Set})
	faults := known.ProviderFaultsFromFindings([]finding.Finding{found})
	if !faults.HasFaultsForResourceType("registry.terraform.io/hashicorp/test", "1.0.0", "test_thing") {
		t.Error("the other public registry has the same release")
	}
	found.Severity = finding.Note
	if faults.HasFaultsForResourceType(source, "1.0.1", "test_thing") || faults.HasFaultsForResourceType("example.com/hashicorp/test", "1.0.0", "test_thing") ||
		faults.HasFaultsForResourceType(source, "1.0.0", "test_other") || known.ProviderFaultsFromFindings([]finding.Finding{found}).HasFaultsForResourceType(source, "1.0.0", "test_thing") {
		t.Error("a fault was taken for that of another version, host or type, or a note for a fault")
	}
}

func TestRead(t *testing.T) {
	entry, _ := json.Marshal(fault(finding.ConfigEditTriggeringFault{Argument: "size", When: finding.OnCreate, Action: finding.Set}))
	stored := "{\r\n" + `"format_version": "1", "runs": [{"command": "probe"}], "unverified": [], "findings": [` + string(entry) + "]}"
	for text, want := range map[string]string{
		"\ufeff" + stored: "when size is set at creation, it was not stored.",
		strings.Replace(stored, `"command": "probe"`, `"command": "apply"`, 1): "not a report of probe",
		"size: 3": "not a JSON report",
	} {
		path := filepath.Join(t.TempDir(), "known.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got string
		if faults, err := known.ReadProbeReports([]string{path}); err != nil {
			got = err.Error()
		} else if matches := faults.TriggeredBy(change("", "size = 3", "")); len(matches) == 1 {
			got = matches[0].Sentence
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package warning_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

func TestUnreported(t *testing.T) {
	got := warning.NotShownToUser([]warning.Warning{{Text: "too\nslow"}, {Text: "too big"}}, []string{"The API said: too slow.", "too", "big"})
	if len(got) != 1 || got[0].Text != "too big" {
		t.Errorf("got %v", got)
	}
}

func TestDistinct(t *testing.T) {
	write := func(addresses ...string) warning.APIWarningOccurrence {
		return warning.APIWarningOccurrence{Text: "careful", Addresses: addresses, FromApply: true}
	}
	read := func(addresses ...string) warning.APIWarningOccurrence {
		return warning.APIWarningOccurrence{Text: "careful", Addresses: addresses}
	}
	printed := warning.APIWarningOccurrence{Text: "care", Addresses: []string{"b"}, FromApply: true, Printed: true}
	for name, test := range map[string]struct {
		sightings []warning.APIWarningOccurrence
		want      []int
	}{
		"two resources":                 {[]warning.APIWarningOccurrence{write("a"), write("b")}, []int{0, 1}},
		"two texts":                     {[]warning.APIWarningOccurrence{write("a"), {Text: "other"}}, []int{0, 1}},
		"a read yields to the write":    {[]warning.APIWarningOccurrence{read("a"), write("a")}, []int{1}},
		"no address yields to one":      {[]warning.APIWarningOccurrence{read(), read("a"), read()}, []int{1}},
		"a write that may be another's": {[]warning.APIWarningOccurrence{write("a", "b"), write("a")}, []int{1, 0}},
		"a read that may be the same":   {[]warning.APIWarningOccurrence{read("a", "b"), write("a")}, []int{1}},
		"a block yields to an instance": {[]warning.APIWarningOccurrence{read("a"), {Text: "careful", Addresses: []string{"a[0]"}, Blocks: []string{"a"}, FromApply: true}}, []int{1}},
		"printed yields to an exchange": {[]warning.APIWarningOccurrence{printed, read()}, []int{1}},
		"printed twice":                 {[]warning.APIWarningOccurrence{printed, printed}, []int{0}},
	} {
		got := warning.WithoutDuplicates([]int{0, 1, 2}[:len(test.sightings)], func(i int) warning.APIWarningOccurrence { return test.sightings[i] })
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestDescribe(t *testing.T) {
	secrets := &redact.Secrets{}
	secrets.Add("marker-secret")
	describe := func(text string) finding.Finding {
		isValue := func(word string) bool { return word == "web" || word == "db" }
		return warning.FillInAPIWarningFinding(
			finding.Finding{Address: "a_b.c"},
			warning.APIWarningFindingDetails{Text: text, ProviderType: "a", IsValue: isValue},
			secrets,
		)
	}
	f := describe("role web: got marker-secret, 7 times")
	if f.Kind != finding.APIWarning || f.Detail != "role web: got "+redact.Mask+", 7 times" {
		t.Errorf("got %+v", f)
	}
	// Baselines hold this fingerprint.
	if want := finding.Fingerprint(finding.APIWarning, "a_b.c", "role got , times"); f.Fingerprint != want || describe("role db: got (x), 8 times").Fingerprint != want {
		t.Errorf("the fingerprint is %s, want %s", f.Fingerprint, want)
	}
	if long := describe(strings.Repeat("x ", 8<<10-3) + "marker-secret" + strings.Repeat(" y", 99)).Detail; strings.Contains(long, "mark") || !strings.HasSuffix(long, "…") {
		t.Errorf("a long text ends in %q", long[len(long)-40:])
	}
}

package refusal_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/provider/refusal"
)

func TestKinds(t *testing.T) {
	for _, test := range []struct {
		text        string
		kind, guess refusal.ErrorKind
	}{
		{`"public": conflicts with subnet_id`, refusal.Conflict, refusal.Conflict},
		{"\"a\": only one of `a,b` can be specified", refusal.Conflict, refusal.Conflict},
		{`Invalid Attribute Combination: Attribute "a" cannot be specified when "b" is specified`, refusal.Conflict, refusal.Conflict},
		{`Invalid Attribute Combination: Attribute "a" must be specified when "b" is specified`, refusal.Missing, refusal.Missing},
		{"\"a\": all of `a,b` must be specified", refusal.Missing, refusal.Missing},
		{`The argument "name" is required, but no definition was found.`, refusal.Missing, refusal.Missing},
		{`expected tier to be one of [hot cold], got warm`, refusal.Invalid, refusal.Invalid},
		{`expected size to be in the range (1 - 16), got 20`, refusal.Invalid, refusal.Invalid},
		{`set ttl or period, but not both`, refusal.Invalid, refusal.Conflict},
		{`spec.ports[0].name: Required value`, refusal.Invalid, refusal.Missing},
		{`role "reader" does not exist`, refusal.Invalid, refusal.NotFound},
		{``, refusal.Invalid, refusal.Invalid},
	} {
		if got := refusal.ClassifySDKValidationError(test.text); got != test.kind {
			t.Errorf("KindOf(%q) = %d, want %d", test.text, got, test.kind)
		}
		if got := refusal.GuessErrorKindFromWording(test.text); got != test.guess {
			t.Errorf("GuessKind(%q) = %d, want %d", test.text, got, test.guess)
		}
	}
}

func TestPathsAndValues(t *testing.T) {
	// The lists are joined with spaces.
	type parsed struct{ Subject, FirstPath, Paths, Suggested, Condition string }
	for text, want := range map[string]parsed{
		`"zone": conflicts with size`:                     {Paths: "zone size"},
		"\"zone\": all of `size,zone` must be specified":  {Paths: "zone size zone"},
		`"zone": its name is missing`:                     {Paths: "zone"},
		`"rule[0].port" cannot be set`:                    {Paths: "rule.port"},
		`expected size to be in the range (0 - 16)`:       {Paths: "expected size", Suggested: "16"},
		`"tier" must be one of: ["hot" "cold"]`:           {Paths: "tier hot cold", Suggested: "hot"},
		`expected rule.0.action to be one of [a], got b`:  {Subject: "rule.action", FirstPath: "rule.action", Paths: "expected rule.action a", Suggested: "a"},
		`"zone": conflicts with rule.0.port`:              {FirstPath: "rule.port", Paths: "zone rule.port"},
		`"port" is only allowed when spec.type is direct`: {Paths: "port spec.type", Condition: "type direct"},
		``: {},
	} {
		name, value := refusal.ParseOnlyAllowedWhenClause(text)
		got := parsed{
			Subject:   refusal.NestedArgumentPathInSDKError(text),
			FirstPath: refusal.FirstNestedArgumentPath(text),
			Paths:     strings.Join(refusal.PossibleArgumentPaths(text), " "),
			Suggested: strings.Join(refusal.ValuesSuggestedByError(text), " "),
			Condition: strings.TrimSpace(name + " " + value),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestQuotesValue(t *testing.T) {
	for _, test := range []struct {
		text, value string
		want        bool
	}{
		{`expected tier to be one of ["hot" "cold"], got warm`, "warm", true},
		{`expected tier to be one of ["hot" "cold"], got "warm"`, "warm", true},
		{`expected tier to be one of ["hot" "cold"], got warm`, "hot", false},
		{`"10s0" is not a duration`, "10s0", true},
		{`"10s0" is not a duration`, "duration", false},
	} {
		if got := refusal.ErrorSaysValueWasRejected(test.text, test.value); got != test.want {
			t.Errorf("QuotesValue(%q, %q) = %t, want %t", test.text, test.value, got, test.want)
		}
	}
}

func TestStatements(t *testing.T) {
	type parsed struct{ Path, Field, Key, Text string }
	for text, want := range map[string][]parsed{
		"the name is too long": {{Text: "the name is too long"}},
		"invalid: [spec.ports[0].name: Required value, spec.resources[storage]: Invalid value: too small]": {
			{Path: "spec.ports[0].name", Field: "name", Text: "spec.ports[0].name: ,"},
			{Path: "spec.resources[storage]", Field: "resources", Key: "storage", Text: "spec.resources[storage]: : too small]"},
		},
	} {
		var got []parsed
		for _, s := range refusal.SplitIntoFieldErrors(text) {
			got = append(got, parsed{s.Path, s.FieldName(), s.MapKeyAtEndOfPath(), s.TextWithoutInvalidValuePrefix()})
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

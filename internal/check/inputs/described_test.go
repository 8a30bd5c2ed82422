package inputs

import (
	"regexp"
	"strings"
	"testing"
)

func TestDescribedValues(t *testing.T) {
	for _, test := range []struct{ description, byDefault, want string }{
		{"Valid values: `A`, `B` (default), or `C`. Defaults to `B`; see `other`.", "", "A B C"},
		{"Accepted values are UP_EVENT, DOWN_EVENT, and SIDE_EVENT.", "", "UP_EVENT DOWN_EVENT SIDE_EVENT"},
		{"The possible values are on and off", "", "on off"},
		{"Can be either BucketOwner or Requester. By default, the owner pays.", "", "BucketOwner Requester"},
		{`Must be one of ["gp2", "gp3"].`, "", "gp2 gp3"},
		{"Allowed values:\n- `hot`\n- `cold`\n", "", "hot cold"},
		{"The tier (`hot` or `cold`).", "hot", "hot cold"},
		{"The tier (HOT, COLD or FROZEN).", "HOT", "HOT COLD FROZEN"},
		{"The tier: hot | cold.", "hot", "hot cold"},
		{"Tiers such as `hot` or `cold`.", "", ""},
		{"Conflicts with `name_prefix`.", "", ""},
		{"Can be empty or omitted.", "", ""},
		{"Used by default, and cheap.", "default", ""},
		{"Valid values are 1-100, or one of `<team>-<app>`.", "", ""},
		{"Valid values are between 1 and 100.", "", ""},
	} {
		if got := strings.Join(allowedValuesInDescription(test.description, test.byDefault), " "); got != test.want {
			t.Errorf("%q gives %q, want %q", test.description, got, test.want)
		}
	}
}

func FuzzDescribedValues(f *testing.F) {
	f.Add("Valid values: `A`, B (default) or \"C\".", "B")
	f.Fuzz(func(t *testing.T, description, byDefault string) {
		for _, value := range allowedValuesInDescription(description, byDefault) {
			if value == "" || strings.ContainsAny(value, " \n") {
				t.Errorf("%q is no value", value)
			}
		}
	})
}

func TestMatchingTexts(t *testing.T) {
	for pattern, want := range map[string]string{
		`^(gp2|gp3|io1)$`:  "all gp2 gp3 io1",
		`^a$|^b$`:          "all a b",
		`prod|dev`:         "some prod dev",
		`^[a-z]{1,8}$`:     "some aaaaaa a aaaaaaaa",
		`^vpc-[0-9a-f]+$`:  "some vpc-aaaaaa vpc-a vpc-aaaaaa",
		`^[0-9]{2}(\.x)?$`: "some 11.x 11 11.x",
		`(`:                "some",
	} {
		texts, all := sampleStringsMatchingRegex(pattern)
		if got := strings.Join(append([]string{map[bool]string{true: "all", false: "some"}[all]}, texts...), " "); got != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}

func FuzzMatchingTexts(f *testing.F) {
	f.Add(`^(a|b[0-3]{2,})?\d*$`)
	f.Add(`a^b|c`)
	f.Fuzz(func(t *testing.T, pattern string) {
		texts, _ := sampleStringsMatchingRegex(pattern)
		for _, text := range texts {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%q does not match", text)
			}
		}
	})
}

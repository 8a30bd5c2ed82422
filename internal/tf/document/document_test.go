package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/document"
)

func parse(t *testing.T, text string) document.Document {
	t.Helper()
	parsed, isDocument := document.Parse(cty.StringVal(text))
	if !isDocument {
		t.Fatalf("%q is not read as a document", text)
	}
	return parsed
}

func anyKey(string) bool { return true }

func TestParse(t *testing.T) {
	for name, test := range map[string]struct {
		text                 string
		isDocument, isStream bool
	}{
		"a JSON object":            {`{"a": 1}`, true, false},
		"a JSON list":              {`[1]`, true, false},
		"YAML":                     {"a: 1\nb: 2\n", true, false},
		"a byte order mark":        {"\ufeffa: 1\nb: 2\n", true, false},
		"a leading separator":      {"# why\n---\na: 1\nb: 2\n", true, false},
		"two documents":            {"a: 1\nb: 2\n---\na: 3\nb: 4\n", true, true},
		"two documents, with CRLF": {"a: 1\r\nb: 2\r\n---\r\na: 3\r\nb: 4\r\n", true, true},
		"a script":                 {"#!/bin/sh\necho hello\n", false, false},
		"a word":                   {"hello", false, false},
		"nothing":                  {"", false, false},
	} {
		if got, isDocument := document.Parse(cty.StringVal(test.text)); isDocument != test.isDocument || got.IsStream != test.isStream {
			t.Errorf("%s: is a document: %t, is a stream: %t", name, isDocument, got.IsStream)
		}
	}
}

func TestCompare(t *testing.T) {
	for name, test := range map[string]struct{ written, other, want string }{
		"another order of keys":      {`{"a": 1, "b": 2}`, "b: 2\na: 1\n", ""},
		"another order of elements":  {`{"a": [1, 2]}`, `{"a": [2, 1]}`, ""},
		"another spelling":           {`{"a": 1, "b": "60s"}`, `{"a": "1", "b": "1m"}`, ""},
		"null for absent":            {`{"a": 1, "b": null}`, `{"a": 1}`, ""},
		"one value for a list":       {`{"a": ["x"]}`, `{"a": "x"}`, ""},
		"a changed member":           {`{"a": {"b": 1}}`, `{"a": {"b": 2}}`, "changed a.b"},
		"a missing and an added one": {`{"a": 1}`, `{"b": 1}`, "missing a, added b"},
		"a key with a dot":           {`{"a": {"x.io/y": 1}}`, `{"a": {}}`, `missing a["x.io/y"]`},
		"elements paired by name": {
			`[{"name": "a", "n": 1}, {"name": "b", "n": 2}]`, `[{"name": "b", "n": 3}, {"name": "a", "n": 1}]`, "changed [1].n",
		},
		"elements that gained members": {`[{"p": 1}, {"p": 2}]`, `[{"p": 2, "q": 0}, {"p": 1, "q": 0}]`, "added [0].q, added [1].q"},
		"a lost element":               {`{"a": ["x", "y"]}`, `{"a": ["y"]}`, "missing a[0]"},
		"a member of a stream":         {"a: 1\nb: 2\n---\nc: 3\nd: 4\n", "a: 1\nb: 2\n---\nc: 3\nd: 5\n", "changed d of document 2"},
	} {
		written := parse(t, test.written)
		var got []string
		for _, d := range document.Compare(written.Value, parse(t, test.other).Value) {
			got = append(got, fmt.Sprint([]string{"changed", "missing", "added"}[d.Kind], " ", written.NameOfMember(d.Member, anyKey)))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNameEndsBeforeASecretKey(t *testing.T) {
	member := cty.GetAttrPath("users").GetAttr("hunter").GetAttr("role")
	if got := (document.Document{}).NameOfMember(member, func(key string) bool { return key != "hunter" }); got != "users" {
		t.Errorf("got %q", got)
	}
}

func TestFindCopy(t *testing.T) {
	written := parse(t, `{"a": "w", "b": "x", "c": "y", "d": "z", "off": false}`).Value
	for envelope, want := range map[string]bool{
		`{"a": "w", "b": "x"}`:                             true,
		`{"a": "w", "off": false}`:                         false,
		`{"1": {"2": {"3": {"a": "w", "b": "x"}}}}`:        true,
		`{"1": {"2": {"3": {"4": {"a": "w", "b": "x"}}}}}`: false,
		`{"items": [{"a": "w", "b": "x"}]}`:                false,
	} {
		if _, found := document.FindCopy(written, parse(t, envelope).Value); found != want {
			t.Errorf("found a copy in %s: %t", envelope, found)
		}
	}
}

func TestLineOfMember(t *testing.T) {
	const (
		asYAML = "# a comment\nspec:\n  ports:\n    - port: 80\n    - port: 443\n"
		asJSON = "{\n  \"spec\": {\n    \"ports\": [\n      {\"port\": 80},\n      {\"port\": 443}\n    ]\n  }\n}\n"
	)
	secondPort := cty.GetAttrPath("spec").GetAttr("ports").IndexInt(1).GetAttr("port")
	for name, test := range map[string]struct {
		text   string
		member cty.Path
		want   int
	}{
		"YAML":           {asYAML, secondPort, 5},
		"YAML with CRLF": {strings.ReplaceAll(asYAML, "\n", "\r\n"), secondPort, 5},
		"JSON":           {asJSON, secondPort, 5},
		"a stream":       {"a: 1\n---\n" + asYAML, slices.Concat(cty.IndexIntPath(1), secondPort), 7},
		"no such member": {asYAML, cty.GetAttrPath("status"), 0},
	} {
		if got := document.LineOfMember(test.text, test.member); got != test.want {
			t.Errorf("%s: got line %d, want %d", name, got, test.want)
		}
	}
}

func TestTextsOtherThanKeys(t *testing.T) {
	got, isDocument := document.TextsOtherThanKeys("pin: 007 # the old one\nlist: [a]\nlonely:\n")
	if want := []string{"# the old one", "007", "a", "lonely"}; !isDocument || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

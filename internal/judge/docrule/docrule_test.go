package docrule_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/docrule"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// writtenDocument returns the document in the argument "data" of a resource that has one further argument.
func writtenDocument(t *testing.T, text, furtherArgument string) docrule.ConfiguredJSONOrYAML {
	t.Helper()
	config := cty.ObjectVal(map[string]cty.Value{"data": cty.StringVal(text), "further": cty.StringVal(furtherArgument)})
	written, isDocument := docrule.DocumentAt(config, cty.GetAttrPath("data"))
	if !isDocument {
		t.Fatalf("%q is not read as a document", text)
	}
	return written
}

func namesOf(written docrule.ConfiguredJSONOrYAML, members []document.Difference) string {
	var names []string
	for _, d := range members {
		names = append(names, written.NameOfMember(d.Member, func(string) bool { return true }))
	}
	return strings.Join(names, ", ")
}

func TestMembersLostIn(t *testing.T) {
	for name, test := range map[string]struct{ written, other, furtherArgument, want string }{
		"a capped number":       {`{"size": 500}`, `{"size": 100}`, "", "size"},
		"a flipped switch":      {`{"tls": false}`, `{"tls": true}`, "", "tls"},
		"another word":          {`{"tier": "gold"}`, `{"tier": "basic"}`, "", "tier"},
		"a pruned member":       {`{"spec": {"replica": 3, "a": 1}}`, `{"spec": {"a": 1}}`, "", "spec.replica"},
		"a pruned switch":       {`{"a": 1, "paused": true}`, `{"a": 1}`, "", "paused"},
		"a lost element":        {`{"scopes": ["read", "admin"]}`, `{"scopes": ["read"]}`, "", "scopes[1]"},
		"a credential's limit":  {`{"token_ttl": 600}`, `{"token_ttl": 60}`, "", "token_ttl"},
		"an inner document":     {`{"doc": "{\"a\": 1}"}`, `{"doc": "{\"a\": 2}"}`, "", "doc"},
		"beside an ignored one": {`{"spec": {"a": 1, "b": 2}}`, `{"spec": {"a": 5, "b": 6}}`, "spec.a", "spec.b"},

		"an added member":             {`{"a": 1}`, `{"a": 1, "b": 2}`, "", ""},
		"empty members left out":      {`{"a": 1, "b": false, "c": [], "d": ""}`, `{"a": 1}`, "", ""},
		"a renamed member":            {`{"max_size": 7}`, `{"maxSize": 7}`, "", ""},
		"a moved member":              {`{"size": 7}`, `{"spec": {"size": 7}}`, "", ""},
		"a credential":                {`{"a": 1, "password": "hunter-two"}`, `{"a": 1}`, "", ""},
		"a masked value":              {`{"data": {"k": "value"}}`, `{"data": "***"}`, "", ""},
		"a counter of the API":        {`{"version": 1, "updated_at": "2020"}`, `{"version": 4, "updated_at": "2026"}`, "", ""},
		"a choice left to the API":    {`{"zone": "auto", "port": 0}`, `{"zone": "north", "port": 8080}`, "", ""},
		"a name that is expanded":     {`{"role": "viewer"}`, `{"role": "roles/viewer"}`, "", ""},
		"a name that is looked up":    {`{"team": "ops"}`, `{"team": "3f9a1c2e-77b0-4d0e-a1ff-0123456789ab"}`, "", ""},
		"a word for a number":         {`{"protocol": "tcp"}`, `{"protocol": 6}`, "", ""},
		"a version that is completed": {`{"engine": "14"}`, `{"engine": "14.7"}`, "", ""},
		"a short form":                {`{"owner": "ops"}`, `{"owner": {"name": "ops"}}`, "", ""},
		"an element that is expanded": {`{"grants": ["ALL"]}`, `{"grants": ["SELECT", "INSERT"]}`, "", ""},
		"a repeated element":          {`{"ports": [1, 1]}`, `{"ports": [1]}`, "", ""},
		"an inner document that grew": {`{"doc": "{\"a\": 1}"}`, `{"doc": "{\"a\": 1, \"b\": 2}"}`, "", ""},
		"an argument that overrides":  {`{"namespace": "blue"}`, `{"namespace": "green"}`, "green", ""},
		"an argument that ignores":    {`{"spec": {"ports": [{"n": 1}]}}`, `{"spec": {"ports": [{"n": 2}]}}`, "spec.ports[0].n", ""},
		"a second document that wins": {`{"size": 1}`, `{"size": 2}`, `{"size": 2}`, ""},
	} {
		written := writtenDocument(t, test.written, test.furtherArgument)
		if got := namesOf(written, written.MembersLostIn(writtenDocument(t, test.other, "").Value)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func computedDocuments(t *testing.T, namesAndTexts ...string) (computed []docrule.JSONOrYAMLInComputedAttribute) {
	t.Helper()
	for i := 0; i < len(namesAndTexts); i += 2 {
		parsed := writtenDocument(t, namesAndTexts[i+1], "").Document
		computed = append(computed, docrule.JSONOrYAMLInComputedAttribute{Document: parsed, Path: cty.GetAttrPath(namesAndTexts[i])})
	}
	return computed
}

func TestMembersLostInEveryCopy(t *testing.T) {
	const asWritten, capped = `{"name": "a", "size": 500}`, `{"name": "a", "size": 100}`
	written := writtenDocument(t, asWritten, "")
	for name, test := range map[string]struct {
		computed []string
		want     string
	}{
		"one copy":                       {[]string{"response", capped}, "size"},
		"a second copy has the member":   {[]string{"response", capped, "live", asWritten}, ""},
		"only a snapshot has the member": {[]string{"create_response", asWritten, "response", capped}, "size"},
		"an unrelated document":          {[]string{"status", `{"name": "b", "size": 100}`}, ""},
	} {
		copies := written.FindCopiesInComputedAttributes(computedDocuments(t, test.computed...))
		if got := namesOf(written, written.MembersLostInEveryComputedCopy(copies)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDocumentsOfStreamThatWereSkipped(t *testing.T) {
	const first, second = "kind: Map\nzone: north\nname: one\n", "kind: Map\nzone: north\nname: two\n"
	written := writtenDocument(t, first+"---\n"+second, "")
	for name, test := range map[string]struct {
		computed []string
		want     string
	}{
		"only the first was used": {[]string{"parsed", first}, "document 2"},
		"each has a copy":         {[]string{"a", first, "b", second}, ""},
		"the stream has a copy":   {[]string{"a", first, "all", first + "---\n" + second}, ""},
		"none has a copy":         {[]string{"status", `{"ready": true}`}, ""},
	} {
		skipped, _ := written.SkippedDocumentsOfYAMLStream(computedDocuments(t, test.computed...))
		if got := namesOf(written, skipped); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestRemovedMembersStillIn(t *testing.T) {
	written := writtenDocument(t, `{"name": "a"}`, "")
	prior := cty.ObjectVal(map[string]cty.Value{"data": cty.StringVal(`{"name": "a", "public": true, "off": false}`)})
	for other, want := range map[string]string{
		`{"name": "a", "public": true}`:  "public",
		`{"name": "a", "public": false}`: "",
		`{"name": "a", "off": false}`:    "",
		`{"name": "a", "added": 1}`:      "",
	} {
		if got := namesOf(written, written.RemovedMembersStillInComputedCopy(writtenDocument(t, other, "").Value, prior)); got != want {
			t.Errorf("%s: got %q, want %q", other, got, want)
		}
	}
}

package body_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// outline lists the leaves as PATH=TEXT. An element of a list has the name "*".
func outline(root *body.Node) string {
	var lines []string
	for _, leaf := range root.Leaves() {
		path := ""
		for at := leaf; at.Parent != nil; at = at.Parent {
			name := at.Name
			if name == "" {
				name = "*"
			}
			path = "." + name + path
		}
		lines = append(lines, path[1:]+"="+leaf.Text)
	}
	return strings.Join(lines, " ")
}

var bodies = map[string]struct {
	text, want string
	cut        bool
}{
	"empty":              {text: " \n"},
	"JSON":               {text: `{"a": [1.50, true], "b": null, "c": {"d": "e"}}`, want: "a.*=1.50 a.*=true c.d=e"},
	"XML":                {text: `<?xml version="1.0"?><a x="y"><b> 1 </b><c/></a>`, want: "a.x=y a.b=1 a.c="},
	"a form":             {text: "R.1.N=a+b&r[0][n]=c&m=1&m=2", want: "R.*.N=a b m.*=1 m.*=2 r.*.n=c"},
	"a document in one":  {text: "job=%3Ca%3E1%3C/a%3E", want: "job=<a>1</a> job.a=1"},
	"JSON cut in a text": {text: `{"a": 1, "b": "xy`, want: "a=1", cut: true},
	"JSON cut in digits": {text: `{"a": 1, "b": 12`, want: "a=1", cut: true},
	"two documents":      {text: "{\"a\":1}\n{\"a\":2}", want: "a=1", cut: true},
	"XML cut short":      {text: `<a><b>1</b><c>12`, want: "a.b=1", cut: true},
	"prose":              {text: "not found", cut: true},
	"binary":             {text: "\x1f\x8b=\x08", cut: true},
	"protobuf":           {text: "k8s\x00\x1a\x03web\x10\ufffd\x01\n\x03cpu\x12\x06\n\x04500m", want: "*=web *=cpu cpu=500m *=500m", cut: true},
	"JSON too deep":      {text: strings.Repeat("[", 201) + strings.Repeat("]", 201), cut: true},
	"JSON at the limit":  {text: strings.Repeat("[", 200) + strings.Repeat("]", 200)},
	"XML too deep":       {text: strings.Repeat("<a>", 201), cut: true},
	"a form too deep":    {text: strings.Repeat("a.", 201) + "=1", cut: true},
}

func TestParse(t *testing.T) {
	for name, test := range bodies {
		if root, whole := body.Parse([]byte(test.text)); outline(root) != test.want || whole == test.cut {
			t.Errorf("%s: got %q, whole %t", name, outline(root), whole)
		}
	}
}

func TestUnpack(t *testing.T) {
	for name, test := range map[string]struct{ text, path, want string }{
		"a pair in a form":    {"AttributeName=Delay&AttributeValue=5", "Delay", "5"},
		"entries in a form":   {"A.entry.1.key=k&A.entry.1.value=v", "A.entry.k", "v"},
		"entries in XML":      {"<e><key>k</key><value>v</value></e>", "e.k", "v"},
		"a pair in JSON":      {`{"Tags": [{"Key": "k", "Value": "v"}]}`, "Tags.k", "v"},
		"a patch":             {`[{"op": "add", "path": "/spec/0/a~1b", "value": {"c": 1}}]`, "spec.a/b.c", "1"},
		"an encoded document": {`{"Policy": "%7B%22a%22%3A1%7D"}`, "Policy.a", "1"},
		"not a pair":          {`{"name": "k", "DefaultValue": "v"}`, "k", ""},
	} {
		root, _ := body.Parse([]byte(test.text))
		root.ExpandEmbeddedJSONXMLAndNameValuePairs()
		got := ""
		for _, node := range root.FindByPath(strings.Split(test.path, ".")) {
			got += node.Text
		}
		if got != test.want {
			t.Errorf("%s: got %q in %s", name, got, outline(root))
		}
	}
}

func FuzzEveryNodeIsItsParentsChild(f *testing.F) {
	for _, test := range bodies {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, _ := body.Parse([]byte(text))
		root.ExpandEmbeddedJSONXMLAndNameValuePairs()
		for node := range root.SelfAndDescendants() {
			for _, child := range node.Children {
				if child.Parent != node {
					t.Fatalf("in %q", text)
				}
			}
		}
	})
}

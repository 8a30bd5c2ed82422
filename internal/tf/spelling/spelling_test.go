package spelling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

const (
	equal     spelling.NotationDifference = "(equal)"
	different spelling.NotationDifference = "(different)"
)

var pairs = map[string]struct {
	a, b string
	want spelling.NotationDifference
}{
	"equal strings":            {`"a"`, `"a"`, equal},
	"equal sets":               {`toset(["a", "b"])`, `["b", "a"]`, equal},
	"both null":                {`null`, `null`, equal},
	"null and empty":           {`null`, `""`, different},
	"unknown":                  {`unknown`, `unknown`, different},
	"other booleans":           {`true`, `false`, different},
	"a boolean and a number":   {`true`, `1`, different},
	"a string and a list":      {`"a"`, `["a"]`, different},
	"case":                     {`"TCP"`, `"tcp"`, spelling.Case},
	"the case of a unit":       {`"5m"`, `"5M"`, different},
	"millis":                   {`"2000m"`, `"2"`, spelling.Quantity},
	"millis and a number":      {`"500m"`, `0.5`, spelling.Quantity},
	"binary prefixes":          {`"1024Mi"`, `"1 GiB"`, spelling.Quantity},
	"binary and decimal":       {`"1Gi"`, `"1G"`, different},
	"an ambiguous gigabyte":    {`"1024MB"`, `"1GB"`, different},
	"a version":                {`"1.10"`, `"1.1"`, different},
	"a version made a number":  {`"1.10"`, `1.1`, different},
	"leading zeros":            {`"007"`, `"7"`, different},
	"a number in quotes":       {`"5"`, `5`, spelling.Type},
	"a whole float in quotes":  {`"5.0"`, `5`, spelling.Type},
	"a boolean in quotes":      {`"True"`, `true`, spelling.Type},
	"a rounded number":         {`9007199254740993`, `9007199254740992`, different},
	"a vast number":            {`"1"`, `1e999999`, different},
	"Go's durations":           {`"90m"`, `"1h30m0s"`, spelling.Duration},
	"days and seconds":         {`"30d"`, `2592000`, spelling.Duration},
	"nanoseconds":              {`"5s"`, `"5000000000"`, spelling.Duration},
	"ISO 8601":                 {`"P1DT12H"`, `"36 hours"`, spelling.Duration},
	"a capped duration":        {`"9000h"`, `"768h"`, different},
	"a unit that was cut off":  {`"5m"`, `"5"`, different},
	"a month":                  {`"P1M"`, `"30d"`, different},
	"zero and nothing":         {`"0s"`, `""`, different},
	"a date and its midnight":  {`"2030-01-01"`, `"2030-01-01 00:00:00+00"`, spelling.Date},
	"one instant in two zones": {`"2030-01-01T01:00:00+01:00"`, `"2030-01-01T00:00:00.000Z"`, spelling.Date},
	"seconds since 1970":       {`"2030-01-01T00:00:00Z"`, `1893456000`, spelling.Date},
	"a zone that was lost":     {`"2030-01-01T00:00:00+01:00"`, `"2030-01-01T00:00:00Z"`, different},
	"JSON":                     {`"{\"a\": 1.0, \"b\": [2]}"`, `"{\"b\":[2],\"a\":1}"`, spelling.Layout},
	"YAML and JSON":            {`"a: 1 # one\nb:\n  - x\n"`, `"{\"b\":[\"x\"],\"a\":1}"`, spelling.Layout},
	"a lost member":            {`"{\"a\": 1, \"b\": 2}"`, `"{\"a\":1}"`, different},
	"a renamed member":         {`"{\"a\": 1}"`, `"{\"A\": 1}"`, different},
	"a rounded member":         {`"[9007199254740993]"`, `"[9007199254740992]"`, different},
	"a respelled member":       {`"{\"t\": \"60s\"}"`, `"{\"t\":\"1m0s\"}"`, spelling.Duration},
	"YAML's indentation":       {`"a:\n  b: 1\n"`, `"a:\nb: 1\n"`, different},
	"YAML with anchors":        {`"a: &x [1]\nb: *x\n"`, `"a: [1]\nb: [1]\n"`, different},
	"a last newline":           {`"echo a\r\necho b\n"`, `"echo a\necho b"`, spelling.WhiteSpace},
	"spaces at commas":         {`"a,  b"`, `"a,b"`, spelling.WhiteSpace},
	"words run together":       {`"a b"`, `"ab"`, different},
	"a script's indentation":   {`"if a\n  b"`, `"if a\nb"`, different},
	"base64":                   {`"hello"`, `"aGVsbG8="`, spelling.Base64},
	"a DNS name's last dot":    {`"www.example.com."`, `"www.example.com"`, spelling.FinalDot},
	"a sentence's last dot":    {`"It is done."`, `"It is done"`, different},
	"an account's root":        {`"123456789012"`, `"arn:aws:iam::123456789012:root"`, spelling.AccountForm},
	"another account's root":   {`"123456789012"`, `"arn:aws:iam::210987654321:root"`, different},
	"a policy's list of one":   {`"{\"Statement\":[{\"Action\":[\"a\"]}]}"`, `"{\"Statement\":{\"Action\":\"a\"}}"`, spelling.ListOfOne},
	"another list of one":      {`"{\"args\":[\"a\"]}"`, `"{\"args\":\"a\"}"`, different},
	"an empty member":          {`"{\"a\":{}}"`, `"{\"a\":null}"`, spelling.EmptyOrNull},
	"two compressions":         {`"H4sIAAAAAAAEAwEFAPr/aGVsbG+GphA2BQAAAA=="`, `"H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA=="`, spelling.Compression},
	"two compressed texts":     {`"H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAA=="`, `"H4sIAAAAAAACA8tIzMnJBwDRMXK5BQAAAA=="`, different},
	"order":                    {`["a", "b", 1]`, `[1, "b", "a"]`, spelling.Order},
	"order and case":           {`["a", "B"]`, `["b", "a"]`, spelling.Case},
	"a repeated element":       {`["a", "a", "b"]`, `["a", "b", "b"]`, different},
	"a lost element":           {`["a", "b"]`, `["a"]`, different},
	"within an object":         {`{ cpu = "1000m", n = 1 }`, `{ cpu = "1", n = 1 }`, spelling.Quantity},
	"beside a real change":     {`{ cpu = "1000m", n = 1 }`, `{ cpu = "1", n = 2 }`, different},
}

func value(t *testing.T, source string) cty.Value {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	result, diags := expr.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"unknown": cty.DynamicVal},
		Functions: map[string]function.Function{"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType))},
	})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return result
}

func classify(a, b cty.Value) spelling.NotationDifference {
	if kind, respelled := spelling.DifferOnlyInNotation(a, b); respelled {
		return kind
	}
	if spelling.EqualIgnoringNotation(a, b) {
		return equal
	}
	return different
}

func TestCompare(t *testing.T) {
	for name, test := range pairs {
		t.Run(name, func(t *testing.T) {
			a, b := value(t, test.a), value(t, test.b)
			if forth, back := classify(a, b), classify(b, a); forth != test.want || back != test.want {
				t.Errorf("got %s, and %s the other way round; want %s", forth, back, test.want)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	reversed := func(n int, element func(i int) cty.Value) spelling.NotationDifference {
		var list []cty.Value
		for i := range n {
			list = append(list, element(i))
		}
		forth := cty.ListVal(list)
		slices.Reverse(list)
		return classify(forth, cty.ListVal(list))
	}
	number := func(i int) cty.Value { return cty.NumberIntVal(int64(i)) }
	nested := func(depth int) spelling.NotationDifference {
		return classify(
			cty.StringVal(strings.Repeat("[", depth)+strings.Repeat("]", depth)),
			cty.StringVal(strings.Repeat("[ ", depth)+strings.Repeat("]", depth)),
		)
	}
	for name, test := range map[string]struct{ got, want spelling.NotationDifference }{
		"any number of strings":  {reversed(5000, func(i int) cty.Value { return cty.StringVal(fmt.Sprint("s", i)) }), spelling.Order},
		"100 other elements":     {reversed(100, number), spelling.Order},
		"101 other elements":     {reversed(101, number), different},
		"a document 100 deep":    {nested(100), spelling.Layout},
		"a document of 101 deep": {nested(101), different},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %s, want %s", name, test.got, test.want)
		}
	}
}

func FuzzSameIsSymmetric(f *testing.F) {
	f.Add("1h", "3600")
	f.Add("a: [1]\n", `{"a":[1]}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if spelling.EqualIgnoringNotation(cty.StringVal(a), cty.StringVal(b)) != spelling.EqualIgnoringNotation(cty.StringVal(b), cty.StringVal(a)) {
			t.Errorf("%q and %q", a, b)
		}
	})
}

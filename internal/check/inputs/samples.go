package inputs

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// OrdinaryWord is the sample for a string about whose format nothing is known.
const OrdinaryWord = "example"

// samples holds two different example strings for each format, such as a CIDR block or an ARN.
var samples = map[string][2]string{
	"text":  {OrdinaryWord, "other"},
	"cidr":  {"10.0.0.0/16", "10.1.0.0/16"},
	"cidr6": {"2001:db8::/56", "2001:db8:1::/56"},
	"ip":    {"10.0.0.10", "10.0.0.11"},
	"ip6":   {"2001:db8::10", "2001:db8::11"},
	"arn":   {"arn:aws:iam::123456789012:role/example", "arn:aws:iam::123456789012:role/another"},
	"kms": {
		"arn:aws:kms:us-east-1:123456789012:key/00000000-0000-4000-8000-000000000001",
		"arn:aws:kms:us-east-1:123456789012:key/00000000-0000-4000-8000-000000000002",
	},
	"account":   {"123456789012", "210987654321"},
	"region":    {"us-east-1", "us-west-2"},
	"zone":      {"us-east-1a", "us-east-1b"},
	"json":      {`{"Version":"2012-10-17","Statement":[]}`, "{}"},
	"base64":    {"ZXhhbXBsZQ==", "YW5vdGhlcg=="},
	"digits":    {"1", "2"},
	"port":      {"443", "8443"},
	"timestamp": {"2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"},
	"duration":  {"600s", "1200s"},
	"email":     {"one@example.com", "two@example.com"},
	"url":       {"https://example.com/one", "https://example.com/two"},
	"domain":    {"example.com", "example.org"},
	"path":      {"/example/", "/another/"},
	"protocol":  {"tcp", "udp"},
	"uuid":      {"00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"},
	"version":   {"1.2.3", "1.2.4"},
	"upper":     {"EXAMPLE", "ANOTHER"},
}

// formatsByName guesses a string's format from the snake_case name of its variable or argument. The first pattern
// that matches wins.
var formatsByName = []struct {
	name   *regexp.Regexp
	format string
}{
	{compileSnakeCaseWordRegexp(`ipv6_prefix(es)?$`), "digits"},
	{compileSnakeCaseWordRegexp(`(name|prefix|suffix|description|group)s?$`), "text"},
	{compileSnakeCaseWordRegexp(`(ipv6|v6)_(\w+_)?cidrs?|cidr_ipv6`), "cidr6"},
	{compileSnakeCaseWordRegexp(`cidrs?|(source|destination|ip)_ranges?|address_(space|prefixes)`), "cidr"},
	{compileSnakeCaseWordRegexp(`kms_(\w+_)?(arn|id|key)s?$`), "kms"},
	{compileSnakeCaseWordRegexp(`arns?$`), "arn"},
	{compileSnakeCaseWordRegexp(`(account|owner)(_id)?s?$`), "account"},
	{compileSnakeCaseWordRegexp(`ipv6_address(es)?$`), "ip6"},
	{compileSnakeCaseWordRegexp(`(ips?|(ip|ipv4)_address(es)?|servers)$`), "ip"},
	{compileSnakeCaseWordRegexp(`regions?$`), "region"},
	{compileSnakeCaseWordRegexp(`(azs?|zones?)$`), "zone"},
	{compileSnakeCaseWordRegexp(`(json|policy|policies|document)$`), "json"},
	{compileSnakeCaseWordRegexp(`base64`), "base64"},
	{compileSnakeCaseWordRegexp(`ports?$`), "port"},
	{compileSnakeCaseWordRegexp(`(date|timestamp|(start|end)_time)$`), "timestamp"},
	{compileSnakeCaseWordRegexp(`(duration|timeouts?|^create|^update|^delete)$`), "duration"},
	{compileSnakeCaseWordRegexp(`emails?$`), "email"},
	{compileSnakeCaseWordRegexp(`(url|uri|endpoint|issuer)s?$`), "url"},
	{compileSnakeCaseWordRegexp(`(domain|host|hostname|fqdn)s?$`), "domain"},
	{compileSnakeCaseWordRegexp(`path$`), "path"},
	{compileSnakeCaseWordRegexp(`protocol$`), "protocol"},
	{compileSnakeCaseWordRegexp(`(uuid|(tenant|subscription)_id)$`), "uuid"},
	{compileSnakeCaseWordRegexp(`version$`), "version"},
}

func compileSnakeCaseWordRegexp(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + pattern + `)(_|$)`)
}

func stringFormatSuggestedByName(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, "-", "_"))
	for _, rule := range formatsByName {
		if rule.name.MatchString(name) {
			return rule.format
		}
	}
	return ""
}

// SampleStringsForAttributeName returns two example strings for an attribute, and reports whether its name suggests
// a particular format, such as an ARN.
func SampleStringsForAttributeName(name string) (examples [2]string, nameSuggestsFormat bool) {
	format := cmp.Or(stringFormatSuggestedByName(name), "text")
	return samples[format], format != "text"
}

// SampleStringOfEachFormat returns one example string for each known format, such as an ARN or a URL.
func SampleStringOfEachFormat() (texts []string) {
	for _, format := range slices.Sorted(maps.Keys(samples)) {
		texts = append(texts, samples[format][0])
	}
	return texts
}

func isBuiltInSampleString(text string) bool {
	for _, pair := range samples {
		if slices.Contains(pair[:], text) {
			return true
		}
	}
	return false
}

// guessStringFormat guesses the format of a string input, such as "cidr" or "arn". The guess is based first on the
// functions that the input is passed to, then on the name of the argument that receives the input, and last on the
// input's own name.
func (in *ModuleInput) guessStringFormat() string {
	byName := []string{stringFormatSuggestedByName(in.argument), stringFormatSuggestedByName(in.NameOrEnclosingCollectionName())}
	if in.format == "cidr" && slices.Contains(byName, "cidr6") {
		return "cidr6"
	}
	return cmp.Or(in.format, byName[0], byName[1], "text")
}

// differentSampleStringOfSameFormat is used to give the second element of a sample collection a different value from
// the first. Each string format, such as a CIDR block, has two built-in example strings. Given the first of them, the
// function returns the second. Any other text is returned unchanged.
func differentSampleStringOfSameFormat(text string) string {
	for _, pair := range samples {
		if pair[0] == text {
			return pair[1]
		}
	}
	return text
}

// nthSampleString returns the nth of a series of different example strings, which sort in ascending order. The same
// strings are used both as values and as map keys, so that a lookup such as var.servers[var.name] succeeds.
func nthSampleString(n int) string {
	if n < 2 {
		return samples["text"][n]
	}
	return samples["text"][1] + string(rune('a'+n-2))
}

package argument

import (
	"regexp"
	"slices"
)

// Prefix is the text that the probe command puts at the start of every name and random name suffix that it makes up, so
// that a person can recognize any objects that the command leaves behind.
const Prefix = "tfw"

// stringFormat is a kind of string, such as a URL or a duration, together with sample values of that kind. An argument
// is assumed to need the format if its name, its description or an error about it matches the format's patterns. Before
// a sample is used, each % in it is replaced by a generated string such as "tfw3a9c".
//
// A server may connect to an address that it is given, so all sample addresses are on loopback or in the reserved
// domain .invalid.
type stringFormat struct {
	name, wording *regexp.Regexp
	samples       []string
	// isAddress is true if the format is a network address. An argument whose name matches such a format is given only
	// the format's sample values, so that no server is made to connect to a real host.
	isAddress bool
}

func newStringFormat(argumentNamePattern, descriptionPattern string, isNetworkAddress bool, samples ...string) stringFormat {
	return stringFormat{
		regexp.MustCompile(`(^|_)(` + argumentNamePattern + `)(e?s)?$`),
		regexp.MustCompile(`(?i)` + descriptionPattern),
		samples,
		isNetworkAddress,
	}
}

var stringFormats = []stringFormat{
	newStringFormat(`cidr|cidr_block|subnet|(ip|source)_range`, `\bCIDRs?\b`, true, "127.0.1.0/24", "127.0.2.0/24"),
	newStringFormat(`except|excluded_cidr`, `\bsubset of\b`, true, "127.0.1.0/28", "127.0.1.16/28"),
	newStringFormat(
		`url|uri|endpoint|issuer|webhook|proxy`,
		`\bUR[LI]s?\b`,
		true,
		"https://%a.invalid/",
		"https://%b.invalid/",
		"%a.invalid:8081",
		"%b.invalid:8081",
	),
	newStringFormat(`e?mail|email_address|recipient|sender`, `\be-?mail address`, true, "a@%.invalid", "b@%.invalid"),
	newStringFormat(`ip|ip_address|address|addr|nameserver`, `\bIP(v4)? address`, true, "127.0.0.2", "127.0.0.3", "%a.invalid", "%b.invalid"),
	newStringFormat(
		`host|host_?name|domain|domain_name|server|fqdn|dns_name|monitor|portal`,
		`\b(host ?name|FQDN|DNS (name|subdomain))\b`,
		true,
		"%a.invalid",
		"%b.invalid",
		"localhost",
	),
	newStringFormat(`host_and_port`, `\bhost:port\b`, true, "%a.invalid:8081", "%b.invalid:8081"),
	newStringFormat(`iqn`, `\biSCSI Qualified Name\b`, false, "iqn.2040-01.invalid.%:a", "iqn.2040-01.invalid.%:b"),
	newStringFormat(`cpu`, `\bmillicores?\b`, false, "250m", "500m"),
	newStringFormat(`memory|storage|capacity|size_limit|limit|request|quantity|overhead`, `\bquantit(y|ies)\b`, false, "2Gi", "3Gi", "2", "3"),
	// These ARNs name an account that AWS reserves for examples.
	newStringFormat(`role_arn|iam_role|permissions_boundary`, `\bIAM role\b`, false, exampleARN("iam:", "role/%a"), exampleARN("iam:", "role/%b")),
	newStringFormat(`policy_arn`, `\bpolicy ARN\b`, false, exampleARN("iam:", "policy/%a"), exampleARN("iam:", "policy/%b")),
	newStringFormat(`kms(_master)?_key(_arn|_id)?`, `\bKMS key\b`, false,
		exampleARN("kms:us-east-1", "key/7f3a0000-0000-4000-8000-00000000000a"), exampleARN("kms:us-east-1", "key/7f3a0000-0000-4000-8000-00000000000b")),
	newStringFormat(`arn`, `\bARNs?\b`, false, exampleARN("sns:us-east-1", "%a"), exampleARN("sns:us-east-1", "%b")),
	newStringFormat(`policy`, `\b(JSON|IAM) policy\b|policy document|MalformedPolicy`, false,
		harmlessPolicy("%a", `"Principal":"*",`), harmlessPolicy("%b", `"Principal":"*",`), harmlessPolicy("%a", ""), harmlessPolicy("%b", "")),
	newStringFormat(`json|document`, `\bJSON\b`, false, `{"%":"a"}`, `{"%":"b"}`),
	newStringFormat(`date|until|expiration(_time)?|expires(_at)?|expiry|timestamp|not_(after|before)`, `RFC ?3339|ISO ?8601|\btimestamp\b`, false,
		"2040-01-02T03:04:05Z", "2041-01-02T03:04:05Z", "2040-01-02"),
	newStringFormat(`ttl|duration|timeout|period|interval|delay|after|lifetime`, `\bduration\b`, false, "45s", "50s", "45", "50", "2h0m0s", "3h0m0s"),
	newStringFormat(`port|seconds|count|replicas|percent|percentage`, `\b(int|integer|a number|numeric)\b`, false, "2", "3"),
	newStringFormat(`mode`, `\boctal\b`, false, "0640", "0600"),
	newStringFormat(`base64|b64|binary_data`, `base-?64`, false, "dGZ3YQ==", "dGZ3Yg=="),
	newStringFormat(`schedule|cron`, `\bcron\b`, false, "5 4 * * *", "6 4 * * *"),
	newStringFormat(`time_?zone`, `\btime ?zone\b`, false, "Etc/UTC", "Europe/Paris"),
	newStringFormat(`uuid|guid`, `\b[UG]UID\b`, false, "7f3a0000-0000-4000-8000-00000000000a", "7f3a0000-0000-4000-8000-00000000000b"),
	newStringFormat(`plugin_version|semver`, `semantic version`, false, "1.2.3", "1.2.4"),
	newStringFormat(`dir|directory`, `absolute path|start with ['"]?/`, false, "/%a", "/%b"),
}

func exampleARN(serviceAndRegion, resource string) string {
	return "arn:aws:" + serviceAndRegion + ":123456789012:" + resource
}

// harmlessPolicy returns a policy in the language of AWS IAM that allows nothing, and denies something only to a user who
// does not exist. principal is its Principal member, which a resource's policy needs and a role's policy must not have.
func harmlessPolicy(madeUpUser, principal string) string {
	return `{"Statement":[{"Action":"*","Condition":{"StringEquals":{"aws:username":"` + madeUpUser + `"}},"Effect":"Deny",` + principal +
		`"Resource":"*"}],"Version":"2012-10-17"}`
}

// plainSamples are the values to try for a string argument that has no particular format. lastSamples are numbers and
// paths, which are tried after the provider has rejected every other value. Before a sample is used, each % in it is
// replaced by a generated string such as "tfw3a9c".
var (
	plainSamples = []string{"%a", "%b"}
	lastSamples  = []string{"2", "3", "/%a", "/%b"}
)

// LooksLikeNetworkAddress reports whether the argument's name suggests a network address, such as a host or a URL, that
// a server may connect to.
func (a *Argument) LooksLikeNetworkAddress() bool {
	return slices.ContainsFunc(stringFormats, func(s stringFormat) bool { return s.isAddress && s.name.MatchString(a.Field.Name) })
}

// sampleValuesSuggestedByArgumentName returns sample values in the formats that the argument's name suggests, such as URLs
// for `endpoint`.
func (a *Argument) sampleValuesSuggestedByArgumentName() []string {
	return samplesOfMatchingFormats(func(s stringFormat) bool { return s.name.MatchString(a.Field.Name) })
}

// samplesOfFormatsMentionedIn returns sample values in the formats that a description or an error message mentions,
// such as "CIDR" or "JSON".
func samplesOfFormatsMentionedIn(text string) []string {
	return samplesOfMatchingFormats(func(s stringFormat) bool { return s.wording.MatchString(text) })
}

// samplesOfMatchingFormats returns the sample values of each string format, such as URL or duration, for which the
// matches function returns true.
func samplesOfMatchingFormats(matches func(stringFormat) bool) (samples []string) {
	for _, s := range stringFormats {
		if matches(s) {
			samples = append(samples, s.samples...)
		}
	}
	return samples
}

var (
	timeName = regexp.MustCompile(`ttl|seconds|timeout|period|duration|interval|(^|_)age$`)
	portName = regexp.MustCompile(`(^|_)ports?$`)
)

// sampleNumbersToTry returns the numbers to try for an argument. They are small, since a number may be a size or a
// count that costs money.
func (a *Argument) sampleNumbersToTry() []string {
	switch {
	case portName.MatchString(a.Field.Name):
		return []string{"8081", "8082", "2", "3"}
	case timeName.MatchString(a.Field.Name):
		return []string{"600", "900", "2", "3", "1"}
	default:
		return []string{"2", "3", "1", "100"}
	}
}

var madeUp = regexp.MustCompile(Prefix + `[0-9a-f]{4}|7f3a0000-0000-`)

// ContainsProbeGeneratedText reports whether a text contains a name or a UUID that the probe command made up as a
// test value.
func ContainsProbeGeneratedText(text string) bool { return madeUp.MatchString(text) }

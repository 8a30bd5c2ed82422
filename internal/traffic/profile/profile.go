// Package profile holds data about particular providers: how to make each log its HTTP exchanges, and where its
// API puts warnings. Users can add to it in the settings file.
package profile

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

//go:embed builtin.hcl
var builtinSource []byte

// BlockSchemas describes the provider and warning blocks, in which the settings file declares profiles.
var BlockSchemas = []hcl.BlockHeaderSchema{
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "warning", LabelNames: []string{"name"}},
}

// Provider is the profile of one provider, such as aws. It says how tfwitness can see that provider's HTTP
// exchanges.
type Provider struct {
	// API says whether the provider calls an API at all. It is false for a provider such as random.
	API bool `hcl:"api,optional"`
	// LogLevel is the value of TF_LOG that the provider needs to log its exchanges.
	LogLevel LogLevel `hcl:"log_level,optional"`
	// LogEnv holds any other environment variables that the provider needs in order to log its HTTP exchanges.
	LogEnv map[string]string `hcl:"log_env,optional"`
	// TraceTypes are the resource types whose exchanges are logged only at the trace level.
	TraceTypes []string `hcl:"trace_types,optional"`
	// UploadTypes lists the resource types that upload files. If a configuration uses one, logging stays off,
	// because it would hold the files in memory.
	UploadTypes []string `hcl:"upload_types,optional"`
	// PrintsWarnings is set for a provider whose client library prints its API's warnings.
	PrintsWarnings bool `hcl:"prints_warnings,optional"`
	// QuietSDK allows tfwitness to set TF_LOG_SDK=off, which makes calls faster. It is only for providers that
	// start no other program than their Helpers, because a child process would inherit the variable.
	QuietSDK bool            `hcl:"quiet_sdk,optional"`
	Helpers  []HelperProgram `hcl:"helper,block"`
	Relay    *RelaySettings  `hcl:"relay,block"`
}

// LogLevel is a value of TF_LOG. The empty string means the same as LogOff.
type LogLevel string

// The levels that a profile can ask for.
const (
	LogOff   LogLevel = "off"
	LogDebug LogLevel = "debug"
	LogTrace LogLevel = "trace"
)

// HelperProgram is a program that a provider starts in some configurations, such as a credential helper. It would inherit
// any log variables that tfwitness gave the provider. The provider is assumed to start it if all the conditions
// below that are set hold.
type HelperProgram struct {
	// Name describes the program in messages. It completes the sentence "it may start ...".
	Name string `hcl:"name,label"`
	// When and Unless are conditions for starting the program: one of the provider's settings in When must be set,
	// and none of those in Unless.
	When   SettingSources `hcl:"when,optional"`
	Unless SettingSources `hcl:"unless,optional"`
	// Pattern is a condition for starting the program. This regular expression must match the content of a file
	// that the settings in Files name, or of one of DefaultFiles.
	Pattern      string         `hcl:"pattern,optional"`
	Files        SettingSources `hcl:"files,optional"`
	DefaultFiles []string       `hcl:"default_files,optional"`
}

// SettingSources lists where a provider's setting may come from, in order of precedence. A name in capitals is an
// environment variable, and any other is an argument of the provider block. In RelaySettings, an argument may be nested,
// as in "kubernetes.host".
type SettingSources []string

// IsEnvVariable reports whether an entry of SettingSources names an environment variable, and not a provider argument.
func IsEnvVariable(source string) bool { return source == strings.ToUpper(source) }

// RelaySettings says where a provider gets its API endpoint and TLS settings. With these, tfwitness can put a local proxy,
// the relay, between the provider and its API.
type RelaySettings struct {
	Endpoint SettingSources `hcl:"endpoint"`
	// Scheme says where the provider gets the URL scheme, if its endpoint may lack one. If none of these sources
	// is set, the scheme is http.
	Scheme     SettingSources `hcl:"scheme,optional"`
	CAFile     SettingSources `hcl:"ca_file,optional"`
	CAPEM      SettingSources `hcl:"ca_pem,optional"`
	CADir      SettingSources `hcl:"ca_dir,optional"`
	CertFile   SettingSources `hcl:"cert_file,optional"`
	CertPEM    SettingSources `hcl:"cert_pem,optional"`
	KeyFile    SettingSources `hcl:"key_file,optional"`
	KeyPEM     SettingSources `hcl:"key_pem,optional"`
	Insecure   SettingSources `hcl:"insecure,optional"`
	ServerName SettingSources `hcl:"server_name,optional"`
	// Harmless lists the provider's other arguments that do not affect the connection. If any unlisted argument is
	// set, the relay is not used.
	Harmless []string `hcl:"harmless,optional"`
	// Unsupported lists the environment variables that change the connection in a way that the relay cannot
	// imitate. If one is set, the relay is not used.
	Unsupported []string `hcl:"unsupported,optional"`
	// Set holds further provider arguments, with the values that they must have for the provider to reach the
	// relay.
	Set map[string]string `hcl:"set,optional"`
	// ServeTLS makes the relay serve HTTPS, for a provider that sends credentials only over TLS. The provider is
	// given the relay's certificate in the first argument of CAPEM.
	ServeTLS bool `hcl:"serve_tls,optional"`
	// RewriteLinks makes the relay replace the API's address with its own in responses. It is for APIs that return
	// absolute links which the provider then follows.
	RewriteLinks bool `hcl:"rewrite_links,optional"`
}

// SupportedSettingNames returns the names of the provider's arguments and environment variables that the relay knows how to
// handle.
func (r *RelaySettings) SupportedSettingNames() []string {
	return slices.Concat(r.Endpoint, r.Scheme, r.CAFile, r.CAPEM, r.CADir, r.CertFile, r.CertPEM, r.KeyFile, r.KeyPEM, r.Insecure, r.ServerName, r.Harmless)
}

// APIWarningRule is a rule that says where an API puts warnings in a successful response.
type APIWarningRule struct {
	// Providers lists the providers that the rule applies to, such as "vault". If it is empty, the rule applies to
	// all.
	Providers []string
	// Request and Response limit the rule to exchanges whose request body or response body matches. Either may be
	// nil.
	Request, Response *regexp.Regexp

	Header string
	// Paths say where the warnings are in a JSON or XML body, each as a list of field names. List indexes are left
	// out.
	Paths [][]string
	// Fields names the members that hold a warning's text, if the API gives each warning as an object.
	Fields []string
	// Pattern, if set, extracts the warnings from a longer text. The first group of each match is one warning.
	Pattern *regexp.Regexp
	Prefix  string
}

// Catalog holds provider profiles and warning rules by name. It is not changed once it has been made.
type Catalog struct {
	providers map[string]Provider
	warnings  map[string]APIWarningRule
}

// Builtin returns the profiles that ship with tfwitness.
func Builtin() *Catalog { return builtin() }

var builtin = sync.OnceValue(func() *Catalog {
	file, _ := hclsyntax.ParseConfig(builtinSource, "builtin.hcl", hcl.InitialPos)
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: BlockSchemas})
	set, diags := (&Catalog{providers: map[string]Provider{}, warnings: map[string]APIWarningRule{}}).WithProfilesFromBlocks(content.Blocks)
	if diags.HasErrors() {
		panic(diags)
	}
	return set
})

// ProviderProfile returns the profile of a provider such as "aws". An unknown provider gets a default profile: its log is
// read, but nothing is added to its environment.
func (s *Catalog) ProviderProfile(name string) Provider {
	if profile, found := s.providers[name]; found {
		return profile
	}
	return Provider{API: true}
}

// WarningRulesFor returns the rules for finding API warnings that apply to a provider such as "aws".
func (s *Catalog) WarningRulesFor(provider string) []APIWarningRule {
	var rules []APIWarningRule
	for _, name := range slices.Sorted(maps.Keys(s.warnings)) {
		if rule := s.warnings[name]; len(rule.Providers) == 0 || slices.Contains(rule.Providers, provider) {
			rules = append(rules, rule)
		}
	}
	return rules
}

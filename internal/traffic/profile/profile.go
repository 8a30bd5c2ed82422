// Package profile holds, as data, how to tap each provider and where its API puts warnings.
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

// BlockSchemas are the blocks that declare profiles.
var BlockSchemas = []hcl.BlockHeaderSchema{
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "warning", LabelNames: []string{"name"}},
}

// Provider says how to see the exchanges of the providers of one type name.
type Provider struct {
	// API is false for a provider that calls none.
	API bool `hcl:"api,optional"`
	// LogLevel is the value of TF_LOG that the provider needs to log its exchanges.
	LogLevel LogLevel `hcl:"log_level,optional"`
	// LogEnv holds the other variables that it needs for that.
	LogEnv map[string]string `hcl:"log_env,optional"`
	// TraceTypes are the resource types whose exchanges are logged only at the trace level.
	TraceTypes []string `hcl:"trace_types,optional"`
	// UploadTypes are the resource types that upload files, which logging would hold in memory.
	UploadTypes []string `hcl:"upload_types,optional"`
	// PrintsWarnings is set for a provider whose client library prints its API's warnings.
	PrintsWarnings bool `hcl:"prints_warnings,optional"`
	// QuietSDK allows TF_LOG_SDK=off. It is for providers that start no program but their Helpers.
	QuietSDK bool     `hcl:"quiet_sdk,optional"`
	Helpers  []Helper `hcl:"helper,block"`
	Relay    *Relay   `hcl:"relay,block"`
}

// LogLevel is a value of TF_LOG. The empty one means the same as LogOff.
type LogLevel string

// The levels that a profile can ask for.
const (
	LogOff   LogLevel = "off"
	LogDebug LogLevel = "debug"
	LogTrace LogLevel = "trace"
)

// Helper is a program that a provider starts under some configurations, such as a credential
// helper. It would inherit every variable that the provider was given. The provider is taken to
// start it when all the conditions that are stated hold.
type Helper struct {
	// Name completes the sentence "it may start ...".
	Name string `hcl:"name,label"`
	// When holds if one of these settings is set, and Unless if none is.
	When   Sources `hcl:"when,optional"`
	Unless Sources `hcl:"unless,optional"`
	// Pattern holds if it matches a file that Files name, or one of DefaultFiles.
	Pattern      string   `hcl:"pattern,optional"`
	Files        Sources  `hcl:"files,optional"`
	DefaultFiles []string `hcl:"default_files,optional"`
}

// Sources lists where a setting may come from, in order: an argument of the provider, or, if the
// name is in capitals, an environment variable. A relay's may be nested, as "kubernetes.host" is.
type Sources []string

// IsVariable tells an environment variable from an argument.
func IsVariable(source string) bool { return source == strings.ToUpper(source) }

// Relay says where a provider finds its endpoint and its TLS settings.
type Relay struct {
	Endpoint Sources `hcl:"endpoint"`
	// Scheme is for a provider whose endpoint may lack one. With none of these set, it is http.
	Scheme     Sources `hcl:"scheme,optional"`
	CAFile     Sources `hcl:"ca_file,optional"`
	CAPEM      Sources `hcl:"ca_pem,optional"`
	CADir      Sources `hcl:"ca_dir,optional"`
	CertFile   Sources `hcl:"cert_file,optional"`
	CertPEM    Sources `hcl:"cert_pem,optional"`
	KeyFile    Sources `hcl:"key_file,optional"`
	KeyPEM     Sources `hcl:"key_pem,optional"`
	Insecure   Sources `hcl:"insecure,optional"`
	ServerName Sources `hcl:"server_name,optional"`
	// Harmless lists the other arguments that may be set: those with no bearing on the connection.
	Harmless []string `hcl:"harmless,optional"`
	// Unsupported lists the variables that change the connection in a way that the relay does not follow.
	Unsupported []string `hcl:"unsupported,optional"`
	// Set gives arguments the values that the provider needs to reach the relay.
	Set map[string]string `hcl:"set,optional"`
	// ServeTLS is for a provider that sends credentials only over TLS. It gets the relay's
	// certificate in the first entry of CAPEM.
	ServeTLS bool `hcl:"serve_tls,optional"`
	// RewriteLinks is for APIs whose answers hold absolute links that the provider follows.
	RewriteLinks bool `hcl:"rewrite_links,optional"`
}

// Settings returns every argument and variable that the profile accounts for.
func (r *Relay) Settings() []string {
	return slices.Concat(r.Endpoint, r.Scheme, r.CAFile, r.CAPEM, r.CADir, r.CertFile, r.CertPEM, r.KeyFile, r.KeyPEM, r.Insecure, r.ServerName, r.Harmless)
}

// Warning says where in a successful response an API puts its warnings.
type Warning struct {
	// Providers holds the type names that the rule is for. Empty means all.
	Providers []string
	// Request and Response, if set, must match the request's and the response's body.
	Request, Response *regexp.Regexp

	Header string
	// Paths lead into a JSON or XML body. Lists along the way are entered without a step.
	Paths [][]string
	// Fields are the members that hold the text, where a warning is an object.
	Fields []string
	// Pattern, if set, picks warnings out of the text: each match's first group.
	Pattern *regexp.Regexp
	Prefix  string
}

// Set is a collection of profiles. It does not change once made.
type Set struct {
	providers map[string]Provider
	warnings  map[string]Warning
}

// Builtin returns the profiles that ship with tfwitness.
func Builtin() *Set { return builtin() }

var builtin = sync.OnceValue(func() *Set {
	file, _ := hclsyntax.ParseConfig(builtinSource, "builtin.hcl", hcl.InitialPos)
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: BlockSchemas})
	set, diags := (&Set{}).With(content.Blocks)
	if diags.HasErrors() {
		panic(diags)
	}
	return set
})

// Provider returns the profile for a provider's type name. A provider that has none is tapped as
// it is, with nothing added to its environment.
func (s *Set) Provider(name string) Provider {
	if profile, found := s.providers[name]; found {
		return profile
	}
	return Provider{API: true}
}

// Warnings returns the rules for a provider's type name.
func (s *Set) Warnings(provider string) []Warning {
	var rules []Warning
	for _, name := range slices.Sorted(maps.Keys(s.warnings)) {
		if rule := s.warnings[name]; len(rule.Providers) == 0 || slices.Contains(rule.Providers, provider) {
			rules = append(rules, rule)
		}
	}
	return rules
}

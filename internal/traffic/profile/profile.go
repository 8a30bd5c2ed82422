// Package profile holds data about particular providers: how to make a provider log its HTTP requests, and where its
// API puts warnings in responses. Users can add more such data in tfwitness's settings file.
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

// BlockSchemas describes two block types of tfwitness's settings file. A "provider" block says how to observe a
// provider's HTTP requests, and a "warning" block says where an API puts its warnings.
var BlockSchemas = []hcl.BlockHeaderSchema{
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "warning", LabelNames: []string{"name"}},
}

// ProviderHTTPCaptureProfile is the profile of one provider, such as aws. It says how tfwitness can see that provider's
// HTTP exchanges.
type ProviderHTTPCaptureProfile struct {
	// API says whether the provider calls an API at all. It is false for a provider such as random.
	API bool `hcl:"api,optional"`
	// LogLevel is the value of TF_LOG that the provider needs to log its HTTP exchanges.
	LogLevel LogLevel `hcl:"log_level,optional"`
	// LogEnv holds any other environment variables that the provider needs in order to log its HTTP exchanges.
	LogEnv map[string]string `hcl:"log_env,optional"`
	// TraceTypes are the resource types whose HTTP exchanges are logged only at the trace level.
	TraceTypes []string `hcl:"trace_types,optional"`
	// UploadTypes lists the resource types that upload files. If a configuration uses one of them, tfwitness does not
	// switch on the provider's HTTP logging, because logging a request would load the whole uploaded file into memory.
	UploadTypes []string `hcl:"upload_types,optional"`
	// LogBlockedBy lists environment variables that change where the provider's log goes, for example into a file. If one
	// of them is set, tfwitness does not switch on the provider's HTTP logging, because the log holds secrets.
	LogBlockedBy []string `hcl:"log_blocked_by,optional"`
	// PrintsWarnings is true for a provider whose client library prints the API's warnings to stderr, where tfwitness
	// can read them without seeing the HTTP responses.
	PrintsWarnings bool `hcl:"prints_warnings,optional"`
	// QuietSDK allows tfwitness to set TF_LOG_SDK=off for the provider, which makes its calls faster. Any program that
	// the provider starts would inherit that variable. So set QuietSDK only if the Helpers field lists every program
	// that the provider may start.
	QuietSDK bool                       `hcl:"quiet_sdk,optional"`
	Helpers  []ProgramStartedByProvider `hcl:"helper,block"`
	Relay    *LocalHTTPProxySettings    `hcl:"relay,block"`
}

// LogLevel is a value of TF_LOG. The empty string means the same as LogOff.
type LogLevel string

// These are the values of TF_LOG that a provider may need in order to log its HTTP requests.
const (
	LogOff   LogLevel = "off"
	LogDebug LogLevel = "debug"
	LogTrace LogLevel = "trace"
)

// ProgramStartedByProvider describes a program that a provider starts in some configurations, such as a credential
// helper. The program would inherit any logging environment variables that tfwitness set for the provider. The fields
// give conditions, and tfwitness assumes that the provider starts the program if every non-empty condition is met.
type ProgramStartedByProvider struct {
	// Name describes the program in tfwitness's messages about the provider. It is worded to follow "it may start", as
	// in "it may start a token helper".
	Name string `hcl:"name,label"`
	// When and Unless list provider arguments and environment variables. The provider starts the program only if at
	// least one entry of When is set, and no entry of Unless is set. An empty list imposes no condition.
	When   ArgumentOrEnvVarNames `hcl:"when,optional"`
	Unless ArgumentOrEnvVarNames `hcl:"unless,optional"`
	// Pattern is a regular expression. If it is not empty, the provider starts the program only if Pattern matches the
	// content of one of its settings files, such as a kubeconfig. Files lists the arguments and environment variables
	// that hold the paths of those files, and DefaultFiles lists their default paths.
	Pattern      string                `hcl:"pattern,optional"`
	Files        ArgumentOrEnvVarNames `hcl:"files,optional"`
	DefaultFiles []string              `hcl:"default_files,optional"`
}

// ArgumentOrEnvVarNames lists the places from which a provider may read one of its settings, in order of precedence. A
// name in capitals is an environment variable, and any other name is an argument of the provider block. In the fields
// of LocalHTTPProxySettings, an argument in a nested block can be named with a dot, as in "kubernetes.host".
type ArgumentOrEnvVarNames []string

// IsEnvVariableName reports whether a name is that of an environment variable, and not of a provider argument. Names in
// capitals are environment variables.
func IsEnvVariableName(settingName string) bool { return settingName == strings.ToUpper(settingName) }

// LocalHTTPProxySettings says where a provider gets its API endpoint and TLS settings. With these, tfwitness can put a
// local proxy, the relay, between the provider and its API.
type LocalHTTPProxySettings struct {
	Endpoint ArgumentOrEnvVarNames `hcl:"endpoint"`
	// Scheme lists the arguments and environment variables from which the provider gets the URL scheme, for providers
	// whose endpoint may be written without one. If none of them is set, the scheme is http.
	Scheme     ArgumentOrEnvVarNames `hcl:"scheme,optional"`
	CAFile     ArgumentOrEnvVarNames `hcl:"ca_file,optional"`
	CAPEM      ArgumentOrEnvVarNames `hcl:"ca_pem,optional"`
	CADir      ArgumentOrEnvVarNames `hcl:"ca_dir,optional"`
	CertFile   ArgumentOrEnvVarNames `hcl:"cert_file,optional"`
	CertPEM    ArgumentOrEnvVarNames `hcl:"cert_pem,optional"`
	KeyFile    ArgumentOrEnvVarNames `hcl:"key_file,optional"`
	KeyPEM     ArgumentOrEnvVarNames `hcl:"key_pem,optional"`
	Insecure   ArgumentOrEnvVarNames `hcl:"insecure,optional"`
	ServerName ArgumentOrEnvVarNames `hcl:"server_name,optional"`
	// Harmless lists the provider arguments that do not affect how the provider connects to its API. If the
	// configuration sets an argument that is neither listed here nor in the fields above, tfwitness does not put its
	// HTTP proxy between the provider and the API.
	Harmless []string `hcl:"harmless,optional"`
	// Unsupported lists the environment variables that change how the provider connects in a way that tfwitness's HTTP
	// proxy cannot reproduce. If one of them is set, the proxy is not used.
	Unsupported []string `hcl:"unsupported,optional"`
	// UnsupportedTypes holds patterns, such as "grafana_oncall_*", of the resource types for which the provider passes its
	// endpoint on to another service. If the configuration has such a resource, the proxy is not used.
	UnsupportedTypes []string `hcl:"unsupported_types,optional"`
	// MustBeFalse lists the argument and the environment variable of a setting that is on by default, and that makes the
	// provider take connection settings from elsewhere. The proxy is used only if that setting is false.
	MustBeFalse ArgumentOrEnvVarNames `hcl:"must_be_false,optional"`
	// Set maps provider arguments to the values that tfwitness must give them, in addition to the endpoint, so that the
	// provider can connect to tfwitness's local HTTP proxy.
	Set map[string]string `hcl:"set,optional"`
	// ServeTLS makes tfwitness's local proxy serve HTTPS, for a provider that sends credentials only over TLS. So that
	// the provider trusts the proxy, the proxy's certificate is passed in the first provider argument that the CAPEM
	// field lists.
	ServeTLS bool `hcl:"serve_tls,optional"`
	// RewriteLinks makes tfwitness's local proxy replace the API's address with the proxy's address in responses. It is
	// for APIs that return absolute links which the provider then follows.
	RewriteLinks bool `hcl:"rewrite_links,optional"`
}

// SupportedSettingNames returns the names of the provider's arguments and environment variables that tfwitness's local
// HTTP proxy knows how to handle.
func (r *LocalHTTPProxySettings) SupportedSettingNames() []string {
	return slices.Concat(r.Endpoint, r.Scheme, r.CAFile, r.CAPEM, r.CADir, r.CertFile, r.CertPEM, r.KeyFile, r.KeyPEM, r.Insecure, r.ServerName, r.MustBeFalse, r.Harmless)
}

// APIWarningRule is a rule that says where an API puts warnings in a successful response.
type APIWarningRule struct {
	// Providers lists the providers that the rule applies to, such as "vault". If it is empty, the rule applies to all.
	Providers []string
	// Request and Response are optional patterns. The rule applies only if Request matches the HTTP request's body and
	// Response matches the response's body. A nil pattern matches any body.
	Request, Response *regexp.Regexp

	Header string
	// Paths say where the warnings are in a JSON or XML body, each as a list of field names. List indexes are left out.
	Paths [][]string
	// Fields names the members that hold a warning's text, if the API gives each warning as an object.
	Fields []string
	// Pattern, if set, extracts the warnings from a longer text. The first group of each match is one warning.
	Pattern *regexp.Regexp
	Prefix  string
}

// ProviderProfileCatalog holds provider profiles and warning rules by name. It is not changed once it has been made.
type ProviderProfileCatalog struct {
	providers map[string]ProviderHTTPCaptureProfile
	warnings  map[string]APIWarningRule
}

// BuiltinCatalog returns the profiles that ship with tfwitness.
func BuiltinCatalog() *ProviderProfileCatalog { return builtin() }

var builtin = sync.OnceValue(func() *ProviderProfileCatalog {
	file, _ := hclsyntax.ParseConfig(builtinSource, "builtin.hcl", hcl.InitialPos)
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: BlockSchemas})
	set, diags := (&ProviderProfileCatalog{providers: map[string]ProviderHTTPCaptureProfile{}, warnings: map[string]APIWarningRule{}}).WithProfilesFromHCLBlocks(content.Blocks)
	if diags.HasErrors() {
		panic(diags)
	}
	return set
})

// ProviderProfile returns the profile of a provider such as "aws". An unknown provider gets a default profile: its log
// is read, but nothing is added to its environment.
func (s *ProviderProfileCatalog) ProviderProfile(name string) ProviderHTTPCaptureProfile {
	if profile, found := s.providers[name]; found {
		return profile
	}
	return ProviderHTTPCaptureProfile{API: true}
}

// WarningRulesFor returns the rules for finding API warnings that apply to a provider such as "aws".
func (s *ProviderProfileCatalog) WarningRulesFor(provider string) []APIWarningRule {
	var rules []APIWarningRule
	for _, name := range slices.Sorted(maps.Keys(s.warnings)) {
		if rule := s.warnings[name]; len(rule.Providers) == 0 || slices.Contains(rule.Providers, provider) {
			rules = append(rules, rule)
		}
	}
	return rules
}

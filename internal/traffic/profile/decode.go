package profile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
)

// WithProfilesFromHCLBlocks returns a copy of the catalog, extended with the provider profiles and warning rules that
// the given "provider" and "warning" blocks define. A block replaces any existing entry with the same block type
// and name.
func (s *ProviderProfileCatalog) WithProfilesFromHCLBlocks(blocks hcl.Blocks) (*ProviderProfileCatalog, hcl.Diagnostics) {
	next := &ProviderProfileCatalog{providers: maps.Clone(s.providers), warnings: maps.Clone(s.warnings)}
	var diags hcl.Diagnostics
	for _, block := range blocks {
		var more hcl.Diagnostics
		if block.Type == "provider" {
			next.providers[block.Labels[0]], more = decodeProviderProfile(block)
		} else {
			next.warnings[block.Labels[0]], more = decodeWarningRule(block)
		}
		diags = append(diags, more...)
	}
	return next, diags
}

func decodeProviderProfile(block *hcl.Block) (ProviderHTTPCaptureProfile, hcl.Diagnostics) {
	provider := ProviderHTTPCaptureProfile{API: true}
	diags := gohcl.DecodeBody(block.Body, nil, &provider)
	if diags.HasErrors() {
		return provider, diags
	}
	// The settings log_env and trace_types take effect only if the provider runs with TF_LOG set. So if this "provider"
	// block sets either of them and omits log_level, use the level debug.
	if provider.LogLevel == "" && len(provider.LogEnv)+len(provider.TraceTypes) > 0 {
		provider.LogLevel = LogDebug
	}
	if !slices.Contains([]LogLevel{"", LogOff, LogDebug, LogTrace}, provider.LogLevel) {
		diags = append(diags, invalidBlockError(block, `The value of log_level must be "off", "debug" or "trace".`))
	}
	for _, helper := range provider.Helpers {
		if _, err := regexp.Compile(helper.Pattern); err != nil {
			diags = append(diags, invalidBlockError(block, invalidRegexpMessage("pattern", err)))
		}
		if namesFiles := len(helper.Files)+len(helper.DefaultFiles) > 0; namesFiles != (helper.Pattern != "") {
			diags = append(diags, invalidBlockError(block, "In a helper block, pattern goes together with files or default_files."))
		}
	}
	if relay := provider.Relay; relay != nil {
		startsWithArgument := func(sources ArgumentOrEnvVarNames) bool { return len(sources) > 0 && !IsEnvVariableName(sources[0]) }
		if !startsWithArgument(relay.Endpoint) {
			diags = append(diags, invalidBlockError(block, "The first entry of endpoint must be the provider's argument for its address."))
		}
		if relay.ServeTLS && !startsWithArgument(relay.CAPEM) {
			diags = append(diags, invalidBlockError(block, "With serve_tls, the first entry of ca_pem must be the provider's argument for its authority."))
		}
	}
	return provider, diags
}

func decodeWarningRule(block *hcl.Block) (APIWarningRule, hcl.Diagnostics) {
	var source struct {
		Providers []string `hcl:"providers,optional"`
		Request   string   `hcl:"request,optional"`
		Response  string   `hcl:"response,optional"`
		Header    string   `hcl:"header,optional"`
		Paths     []string `hcl:"paths,optional"`
		Fields    []string `hcl:"fields,optional"`
		Pattern   string   `hcl:"pattern,optional"`
		Prefix    string   `hcl:"prefix,optional"`
	}
	diags := gohcl.DecodeBody(block.Body, nil, &source)
	if diags.HasErrors() {
		return APIWarningRule{}, diags
	}
	compile := func(key, expression string) *regexp.Regexp {
		if expression == "" {
			return nil
		}
		compiled, err := regexp.Compile(expression)
		if err != nil {
			diags = append(diags, invalidBlockError(block, invalidRegexpMessage(key, err)))
		}
		return compiled
	}
	rule := APIWarningRule{
		Providers: source.Providers, Header: source.Header, Fields: source.Fields, Prefix: source.Prefix,
		Request: compile("request", source.Request), Response: compile("response", source.Response), Pattern: compile("pattern", source.Pattern),
	}
	for _, path := range source.Paths {
		rule.Paths = append(rule.Paths, strings.Split(path, "."))
	}
	if rule.Header == "" && len(rule.Paths) == 0 {
		diags = append(diags, invalidBlockError(block, "Say where the warnings are, with header or paths."))
	}
	if rule.Pattern != nil && rule.Pattern.NumSubexp() == 0 {
		diags = append(diags, invalidBlockError(block, "The pattern needs a group in parentheses, around the warning's text."))
	}
	return rule, diags
}

func invalidBlockError(block *hcl.Block, detail string) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid " + block.Type + " block", Detail: detail, Subject: &block.DefRange}
}

func invalidRegexpMessage(key string, err error) string {
	return fmt.Sprintf("The value of %s is not a regular expression: %s.", key, err)
}

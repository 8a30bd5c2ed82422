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

// With returns the set with more blocks in it. A block replaces one of the same type and name.
func (s *Set) With(blocks hcl.Blocks) (*Set, hcl.Diagnostics) {
	next := &Set{providers: map[string]Provider{}, warnings: map[string]Warning{}}
	maps.Copy(next.providers, s.providers)
	maps.Copy(next.warnings, s.warnings)
	var diags hcl.Diagnostics
	for _, block := range blocks {
		var more hcl.Diagnostics
		if block.Type == "provider" {
			next.providers[block.Labels[0]], more = decodeProvider(block)
		} else {
			next.warnings[block.Labels[0]], more = decodeWarning(block)
		}
		diags = append(diags, more...)
	}
	return next, diags
}

func decodeProvider(block *hcl.Block) (Provider, hcl.Diagnostics) {
	provider := Provider{API: true}
	diags := gohcl.DecodeBody(block.Body, nil, &provider)
	if diags.HasErrors() {
		return provider, diags
	}
	// Variables and trace types come on top of TF_LOG=debug, unless the block says otherwise.
	if provider.LogLevel == "" && len(provider.LogEnv)+len(provider.TraceTypes) > 0 {
		provider.LogLevel = LogDebug
	}
	if !slices.Contains([]LogLevel{"", LogOff, LogDebug, LogTrace}, provider.LogLevel) {
		diags = append(diags, invalid(block, `The value of log_level must be "off", "debug" or "trace".`))
	}
	for _, helper := range provider.Helpers {
		if _, err := regexp.Compile(helper.Pattern); err != nil {
			diags = append(diags, invalid(block, notAnExpression("pattern", err)))
		}
		if namesFiles := len(helper.Files)+len(helper.DefaultFiles) > 0; namesFiles != (helper.Pattern != "") {
			diags = append(diags, invalid(block, "In a helper block, pattern goes together with files or default_files."))
		}
	}
	if relay := provider.Relay; relay != nil {
		startsWithArgument := func(sources Sources) bool { return len(sources) > 0 && !IsVariable(sources[0]) }
		if !startsWithArgument(relay.Endpoint) {
			diags = append(diags, invalid(block, "The first entry of endpoint must be the provider's argument for its address."))
		}
		if relay.ServeTLS && !startsWithArgument(relay.CAPEM) {
			diags = append(diags, invalid(block, "With serve_tls, the first entry of ca_pem must be the provider's argument for its authority."))
		}
	}
	return provider, diags
}

func decodeWarning(block *hcl.Block) (Warning, hcl.Diagnostics) {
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
		return Warning{}, diags
	}
	compile := func(key, expression string) *regexp.Regexp {
		if expression == "" {
			return nil
		}
		compiled, err := regexp.Compile(expression)
		if err != nil {
			diags = append(diags, invalid(block, notAnExpression(key, err)))
		}
		return compiled
	}
	rule := Warning{
		Providers: source.Providers, Header: source.Header, Fields: source.Fields, Prefix: source.Prefix,
		Request: compile("request", source.Request), Response: compile("response", source.Response), Pattern: compile("pattern", source.Pattern),
	}
	for _, path := range source.Paths {
		rule.Paths = append(rule.Paths, strings.Split(path, "."))
	}
	if rule.Header == "" && len(rule.Paths) == 0 {
		diags = append(diags, invalid(block, "Say where the warnings are, with header or paths."))
	}
	if rule.Pattern != nil && rule.Pattern.NumSubexp() == 0 {
		diags = append(diags, invalid(block, "The pattern needs a group in parentheses, around the warning's text."))
	}
	return rule, diags
}

func invalid(block *hcl.Block, detail string) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid " + block.Type + " block", Detail: detail, Subject: &block.DefRange}
}

func notAnExpression(key string, err error) string {
	return fmt.Sprintf("The value of %s is not a regular expression: %s.", key, err)
}

package probe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// saysWhere matches the names of arguments and variables that decide where a provider writes.
var saysWhere = regexp.MustCompile(`(?i)addr|host|ur[li]|endpoint|server|port|profile|region|project|account|subscription|tenant|` +
	`org|owner|config|context|ctx|cluster|namespace|database|datacenter|role|prefix`)

// otherPrefixes holds the starts of variables that do not begin like their provider's name.
var otherPrefixes = map[string]string{"postgresql": "PG", "azurerm": "ARM_", "azuread": "ARM_", "azapi": "ARM_", "google": "CLOUDSDK_", "helm": "KUBE"}

// prefixLength makes KUBE_HOST a variable of kubernetes.
const prefixLength = 3

// identity returns a text that differs between two places that a provider may write to. It keeps
// the next run from taking a clean-up in one account for that of another. Credentials are left out,
// since they may be new in each run.
func identity(providerType string, configured record.Values, env environ.Environ) string {
	var parts []string
	for path, leaf := range compare.Leaves(configured.Config) {
		var names []string
		fields := configured.Schema.FieldsAlong(path)
		for _, field := range fields {
			names = append(names, field.Name)
		}
		if name := strings.Join(names, "."); locates(name) && !slices.ContainsFunc(fields, (*protocol.Field).Secret) {
			parts = append(parts, name+"="+compare.Text(leaf))
		}
	}
	own := strings.ToUpper(providerType[:min(len(providerType), prefixLength)])
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		other, hasOther := otherPrefixes[providerType]
		if (strings.HasPrefix(name, own) || hasOther && strings.HasPrefix(name, other)) && locates(name) {
			parts = append(parts, name+"="+env.Get(name))
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(parts))), "\x00")
}

func locates(name string) bool { return saysWhere.MatchString(name) && !redact.LooksSecret(name) }

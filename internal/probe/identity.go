package probe

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/protocol"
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

// setting is an argument of a provider's configuration, or one of its environment variables.
type setting struct {
	name, value string
	isSecret    bool
}

func (s setting) saysWhere() bool { return saysWhere.MatchString(s.name) && !s.isSecret }

// placeOf returns the settings that say where a provider writes, and that have a value.
func placeOf(providerType string, configured record.Values, env environ.Environ) []setting {
	return slices.DeleteFunc(settingsOf(providerType, configured, env), func(s setting) bool { return !s.saysWhere() || s.value == "" })
}

// identity returns what tells the next run whether it has the same account as this one.
func identity(providerType string, configured record.Values, env environ.Environ) journal.Identity {
	var place, login []string
	for _, s := range settingsOf(providerType, configured, env) {
		if s.saysWhere() {
			place = append(place, s.name+"="+s.value)
		}
		login = append(login, s.name+"="+s.value, fileStamp(s.value, env))
	}
	for _, path := range loginFiles(providerType, env) {
		login = append(login, fileStamp(path, env))
	}
	return journal.Identity{Place: joinSorted(place), Login: joinSorted(login), Session: rand.Text()}
}

func joinSorted(parts []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(parts))), "\x00")
}

func settingsOf(providerType string, configured record.Values, env environ.Environ) []setting {
	var settings []setting
	for path, leaf := range compare.Leaves(configured.Config) {
		var names []string
		fields := configured.Schema.FieldsAlong(path)
		for _, field := range fields {
			names = append(names, field.Name)
		}
		name := strings.Join(names, ".")
		isSecret := redact.LooksSecret(name) || slices.ContainsFunc(fields, (*protocol.Field).Secret)
		settings = append(settings, setting{name: name, value: compare.Text(leaf), isSecret: isSecret})
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(prefixesOf(providerType), func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			settings = append(settings, setting{name: name, value: env.Get(name), isSecret: redact.LooksSecret(name)})
		}
	}
	return settings
}

// prefixesOf returns the starts of a provider's environment variables.
func prefixesOf(providerType string) []string {
	prefixes := []string{strings.ToUpper(providerType[:min(len(providerType), prefixLength)])}
	if other, found := otherPrefixes[providerType]; found {
		prefixes = append(prefixes, other)
	}
	return prefixes
}

// loginFiles returns the paths at which a provider's own tools are likely to keep a login, such as
// ~/.aws/credentials, ~/.kube/config and ~/.vault-token.
func loginFiles(providerType string, env environ.Environ) []string {
	home := env.Get("HOME")
	if home == "" {
		return nil
	}
	var paths []string
	for _, prefix := range prefixesOf(providerType) {
		hidden := filepath.Join(home, "."+strings.ToLower(prefix)+"*")
		files, _ := filepath.Glob(hidden)
		inFolders, _ := filepath.Glob(filepath.Join(hidden, "*"))
		paths = slices.Concat(paths, files, inFolders)
	}
	return paths
}

// fileStamp returns a text that changes when a file does, or "" if the path is not that of a
// file. The file is not opened, since it may hold credentials.
func fileStamp(path string, env environ.Environ) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(env.Get("HOME"), rest)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}

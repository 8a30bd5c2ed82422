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
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// targetSettingName matches the names of the provider arguments and environment variables that select the server
// or account to write to, such as host, region and profile.
var targetSettingName = regexp.MustCompile(`(?i)addr|host|ur[li]|endpoint|server|port|profile|region|project|account|subscription|tenant|` +
	`org|owner|config|context|ctx|cluster|namespace|database|datacenter|role|prefix`)

// otherPrefixes maps a provider type to the prefix of its environment variables, for providers whose variables do
// not start with their own name.
var otherPrefixes = map[string]string{"postgresql": "PG", "azurerm": "ARM_", "azuread": "ARM_", "azapi": "ARM_", "google": "CLOUDSDK_", "helm": "KUBE"}

// prefixLength is the number of leading letters of a provider's name that are used to recognize the provider's
// environment variables. For example, KUBE_HOST belongs to the kubernetes provider because it starts with KUB.
const prefixLength = 3

// providerSetting is an argument of a provider's configuration, or one of its environment variables.
type providerSetting struct {
	name, value string
	isSecret    bool
}

func (s providerSetting) selectsRemoteServerOrAccount() bool {
	return targetSettingName.MatchString(s.name) && !s.isSecret
}

// settingsThatSelectServerOrAccount returns the provider's non-empty settings that select the server or account to
// write to.
func settingsThatSelectServerOrAccount(providerType string, providerConfig record.DecodedCallValues, env environ.Environ) []providerSetting {
	return slices.DeleteFunc(
		providerSettings(providerType, providerConfig, env),
		func(s providerSetting) bool { return !s.selectsRemoteServerOrAccount() || s.value == "" },
	)
}

// identifyAccountAndCredentials summarizes which server or account a provider writes to, and with which credentials.
// The probe command saves this summary on disk for each temporary object that it creates. If the command fails to
// destroy an object, its next run uses the summary to check that it is connected to the account that holds the object.
func identifyAccountAndCredentials(providerType string, providerConfig record.DecodedCallValues, env environ.Environ) journal.AccountIdentity {
	var place, login []string
	for _, s := range providerSettings(providerType, providerConfig, env) {
		if s.selectsRemoteServerOrAccount() {
			place = append(place, s.name+"="+s.value)
		}
		login = append(login, s.name+"="+s.value, fileSizeAndModTimeStamp(s.value, env))
	}
	for _, path := range likelyCredentialFiles(providerType, env) {
		login = append(login, fileSizeAndModTimeStamp(path, env))
	}
	return journal.AccountIdentity{Place: joinSortedUniqueStrings(place), Login: joinSortedUniqueStrings(login), Session: rand.Text()}
}

func joinSortedUniqueStrings(parts []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(parts))), "\x00")
}

func providerSettings(providerType string, providerConfig record.DecodedCallValues, env environ.Environ) []providerSetting {
	var settings []providerSetting
	for path, leaf := range compare.PrimitiveLeaves(providerConfig.Config) {
		name := argument.DottedNameAt(providerConfig.Schema, path)
		isSecret := redact.NameLooksSecret(name) ||
			slices.ContainsFunc(providerConfig.Schema.FieldsAlongPath(path), (*protocol.AttributeOrBlockSchema).IsSecret)
		settings = append(settings, providerSetting{name: name, value: compare.PrimitiveAsString(leaf), isSecret: isSecret})
	}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(providerEnvVarPrefixes(providerType), func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			settings = append(settings, providerSetting{name: name, value: env.Get(name), isSecret: redact.NameLooksSecret(name)})
		}
	}
	return settings
}

// providerEnvVarPrefixes returns the prefixes of a provider's environment variables, such as "AWS".
func providerEnvVarPrefixes(providerType string) []string {
	prefixes := []string{strings.ToUpper(providerType[:min(len(providerType), prefixLength)])}
	if other, found := otherPrefixes[providerType]; found {
		prefixes = append(prefixes, other)
	}
	return prefixes
}

// likelyCredentialFiles returns the paths at which a provider's own tools are likely to keep a login, such as
// ~/.aws/credentials, ~/.kube/config and ~/.vault-token.
func likelyCredentialFiles(providerType string, env environ.Environ) []string {
	home := env.Get("HOME")
	if home == "" {
		return nil
	}
	var paths []string
	for _, prefix := range providerEnvVarPrefixes(providerType) {
		hidden := filepath.Join(home, "."+strings.ToLower(prefix)+"*")
		files, _ := filepath.Glob(hidden)
		inFolders, _ := filepath.Glob(filepath.Join(hidden, "*"))
		paths = slices.Concat(paths, files, inFolders)
	}
	return paths
}

// fileSizeAndModTimeStamp returns a string made of a file's path, size and modification time, so the string changes
// whenever the file does. It returns "" if the path is not a regular file. The file is not opened, since it may
// hold credentials.
func fileSizeAndModTimeStamp(path string, env environ.Environ) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(env.Get("HOME"), rest)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
}

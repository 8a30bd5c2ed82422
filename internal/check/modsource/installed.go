package modsource

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// DiffersFromInstalledModule reports whether a module call now clearly asks for a different module or version than
// `terraform init` installed. Init records a source address in an expanded form, such as
// git::https://github.com/a/b.git for github.com/a/b. Two addresses that may differ only in this way are
// treated as equal.
func (s Source) DiffersFromInstalledModule(installed config.InstalledModule) bool {
	if installed.Source == "" {
		return false
	}
	return !s.constraintAllowsVersion(installed.Version) || !s.mayMatchAddressRecordedByInit(installed.Source)
}

func (s Source) constraintAllowsVersion(installedVersion string) bool {
	constraint, constraintErr := version.NewConstraint(s.Version)
	parsed, versionErr := version.NewVersion(installedVersion)
	if constraintErr != nil || versionErr != nil {
		return true
	}
	// An installed prerelease, such as 2.0.0-beta1, is taken to satisfy any version constraint, because Terraform and
	// OpenTofu disagree on which constraints allow a prerelease.
	return parsed.Prerelease() != "" || constraint.Check(parsed)
}

func (s Source) mayMatchAddressRecordedByInit(recorded string) bool {
	if s.Address == recorded {
		return true
	}
	if config.IsLocalSource(s.Address) {
		return path.Clean(s.Address) == path.Clean(recorded)
	}
	wanted, wantedErr := tfaddr.ParseModuleSource(s.Address)
	found, foundErr := tfaddr.ParseModuleSource(recorded)
	if wantedErr == nil && foundErr == nil {
		// The host is not compared, because Terraform and OpenTofu have different default registries.
		wanted.Package.Host = found.Package.Host
		return strings.EqualFold(wanted.String(), found.String())
	}
	wantedPlace, wantedRef := splitAddressAndGitRef(s.Address)
	foundPlace, foundRef := splitAddressAndGitRef(recorded)
	if wantedRef != foundRef {
		return false
	}
	// `terraform init` simplifies a path such as "a/b/../c" to "a/c" before recording it. A source with ".." therefore
	// cannot be compared word by word with the recorded address, and is assumed to match.
	if strings.Contains(wantedPlace, "..") {
		return true
	}
	foundWords := splitIntoLowercaseWords(foundPlace)
	return !slices.ContainsFunc(splitIntoLowercaseWords(wantedPlace), func(word string) bool { return !slices.Contains(foundWords, word) })
}

// splitAddressAndGitRef returns an address without its query, and the branch, tag, commit or digest that
// the query names.
func splitAddressAndGitRef(address string) (addressWithoutQuery, ref string) {
	addressWithoutQuery, query, _ := strings.Cut(address, "?")
	// An address may have its subfolder after the query, as in "?ref=v1//modules/vpc", although the subfolder should
	// come first. Cut the subfolder off, so that it does not become part of the ref.
	query, _, _ = strings.Cut(query, "//")
	values, _ := url.ParseQuery(query)
	if unescaped, err := url.PathUnescape(addressWithoutQuery); err == nil {
		addressWithoutQuery = unescaped
	}
	return addressWithoutQuery, values.Get("ref") + values.Get("tag") + values.Get("digest")
}

func splitIntoLowercaseWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

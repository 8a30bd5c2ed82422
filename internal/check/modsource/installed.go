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

// DiffersFrom reports whether init plainly installed another module than the call now asks for. The
// engine records a source in a longer form of its own, such as git::https://github.com/a/b.git for
// github.com/a/b, so an address counts as different only where no such rewriting explains it.
func (s Source) DiffersFrom(installed config.Installed) bool {
	if installed.Source == "" {
		return false
	}
	return !s.allowsVersion(installed.Version) || !s.mayBeRecordedAs(installed.Source)
}

func (s Source) allowsVersion(installed string) bool {
	constraint, err := version.NewConstraint(s.Version)
	if err != nil {
		return true
	}
	parsed, err := version.NewVersion(installed)
	if err != nil {
		return true
	}
	// The engines differ in which constraints allow a prerelease.
	return parsed.Prerelease() != "" || constraint.Check(parsed)
}

func (s Source) mayBeRecordedAs(recorded string) bool {
	if s.Address == recorded {
		return true
	}
	if config.IsLocalSource(s.Address) {
		return path.Clean(s.Address) == path.Clean(recorded)
	}
	wanted, wantedErr := tfaddr.ParseModuleSource(s.Address)
	found, foundErr := tfaddr.ParseModuleSource(recorded)
	if wantedErr == nil && foundErr == nil {
		// Each engine has its own default host.
		wanted.Package.Host = found.Package.Host
		return strings.EqualFold(wanted.String(), found.String())
	}
	wantedPlace, wantedRef := splitRef(s.Address)
	foundPlace, foundRef := splitRef(recorded)
	if wantedRef != foundRef {
		return false
	}
	// The engine cleans a path, and so drops a folder that is followed by "..".
	if strings.Contains(wantedPlace, "..") {
		return true
	}
	foundWords := wordsOf(foundPlace)
	return !slices.ContainsFunc(wordsOf(wantedPlace), func(word string) bool { return !slices.Contains(foundWords, word) })
}

// splitRef returns an address without its query, and the branch, tag, commit or digest that the query names.
func splitRef(address string) (place, ref string) {
	place, query, _ := strings.Cut(address, "?")
	// A folder within the package may follow the query, although it belongs in front of it.
	query, _, _ = strings.Cut(query, "//")
	values, _ := url.ParseQuery(query)
	if unescaped, err := url.PathUnescape(place); err == nil {
		place = unescaped
	}
	return place, values.Get("ref") + values.Get("tag") + values.Get("digest")
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

package relay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// settings reads a provider's settings as the provider does. Its errors quote no value.
type settings struct {
	profile *profile.Relay
	config  cty.Value
	// dir is the provider's working directory.
	dir string
	env environ.Environ
}

// dotted names an argument as profiles do: "kubernetes.host", whether kubernetes is an object or a block.
func dotted(path cty.Path) string {
	var names []string
	for _, step := range path {
		if attribute, isAttribute := step.(cty.GetAttrStep); isAttribute {
			names = append(names, attribute.Name)
		}
	}
	return strings.Join(names, ".")
}

// checkKnown returns an error if anything is set that could change how the provider connects.
func (s settings) checkKnown() error {
	if !compare.Present(s.config) || !s.config.IsWhollyKnown() {
		return errors.New("its configuration is not known yet")
	}
	for _, variable := range s.profile.Unsupported {
		if s.text(profile.Sources{variable}) != "" {
			return fmt.Errorf("the relay does not support %s", variable)
		}
	}
	known := s.profile.Settings()
	return cty.Walk(s.config, func(path cty.Path, value cty.Value) (descend bool, err error) {
		name := dotted(path)
		holdsKnown := name == "" || slices.ContainsFunc(known, func(setting string) bool { return strings.HasPrefix(setting, name+".") })
		if !holdsKnown && !slices.Contains(known, name) && !compare.IsEmpty(value) {
			return false, fmt.Errorf("the relay does not know its argument %s", name)
		}
		return holdsKnown, nil
	})
}

// text returns a setting from the first source that has it.
func (s settings) text(sources profile.Sources) string {
	for _, source := range sources {
		if profile.IsVariable(source) {
			if value := s.env.Get(source); value != "" {
				return value
			}
			continue
		}
		for path, leaf := range compare.Leaves(s.config) {
			if dotted(path) == source {
				return compare.Text(leaf)
			}
		}
	}
	return ""
}

func (s settings) path(sources profile.Sources) string {
	path := s.text(sources)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	// Not Join: it would resolve ".." by the text, and not through a symbolic link.
	return s.dir + string(filepath.Separator) + path
}

func (s settings) pem(file, inline profile.Sources) ([]byte, error) {
	if path := s.path(file); path != "" {
		return os.ReadFile(path)
	}
	return []byte(s.text(inline)), nil
}

// checkRegularFiles returns an error if a certificate is in a pipe, which only one of us could read.
func (s settings) checkRegularFiles() error {
	for _, sources := range []profile.Sources{s.profile.CAFile, s.profile.CertFile, s.profile.KeyFile} {
		if info, err := os.Stat(s.path(sources)); err == nil && !info.Mode().IsRegular() {
			return errors.New("a certificate or key of it is not in a regular file")
		}
	}
	return nil
}

// withArguments returns the configuration with other values for some arguments. Those of required
// must be in its schema. The others may be missing from an older release.
func (s settings) withArguments(values map[string]string, required ...string) (cty.Value, error) {
	config, err := cty.Transform(s.config, func(path cty.Path, old cty.Value) (cty.Value, error) {
		name := dotted(path)
		text, isReplaced := values[name]
		if !isReplaced {
			return old, nil
		}
		required = slices.DeleteFunc(required, func(other string) bool { return other == name })
		replaced, err := convert.Convert(cty.StringVal(text), old.Type())
		if err != nil {
			return old, fmt.Errorf("its argument %s has another type than the relay expects", name)
		}
		return replaced, nil
	})
	if err == nil && len(required) > 0 {
		err = fmt.Errorf("it has no argument %s", required[0])
	}
	return config, err
}

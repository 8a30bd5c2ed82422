package relay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// providerConnectionSettings reads a provider's connection settings from its configuration and environment, as the provider
// itself would. Its errors never quote a value, which may be secret.
type providerConnectionSettings struct {
	profile *profile.LocalHTTPProxySettings
	config  cty.Value
	// dir is the provider's working directory.
	dir string
	env environ.Environ
}

// dottedAttributePath returns an attribute path as names joined by dots, such as "kubernetes.host". It leaves out
// indexes, so the result is the same whether kubernetes is an object or a list of blocks.
func dottedAttributePath(path cty.Path) string {
	var names []string
	for _, step := range path {
		if attribute, isAttribute := step.(cty.GetAttrStep); isAttribute {
			names = append(names, attribute.Name)
		}
	}
	return strings.Join(names, ".")
}

// checkRelaySupportsAllSettings returns an error if the provider is configured with a setting that the relay
// (tfwitness's local HTTP proxy) does not support. The relay connects to the API in the provider's place, and such a
// setting could affect how that connection must be made.
func (s providerConnectionSettings) checkRelaySupportsAllSettings() error {
	if !compare.IsKnownNonNull(s.config) || !s.config.IsWhollyKnown() {
		return errors.New("its configuration is not known yet")
	}
	for _, variable := range s.profile.Unsupported {
		if s.valueOfFirstSetArgumentOrEnvVar(profile.ArgumentOrEnvVarNames{variable}) != "" {
			return fmt.Errorf("the relay does not support %s", variable)
		}
	}
	if names := s.profile.MustBeFalse; len(names) > 0 {
		if isOn, err := strconv.ParseBool(s.valueOfFirstSetArgumentOrEnvVar(names)); err != nil || isOn {
			return fmt.Errorf("the relay needs %s to be false", names[0])
		}
	}
	known := s.profile.SupportedSettingNames()
	return cty.Walk(s.config, func(path cty.Path, value cty.Value) (descend bool, err error) {
		name := dottedAttributePath(path)
		holdsKnown := name == "" || slices.ContainsFunc(known, func(setting string) bool { return strings.HasPrefix(setting, name+".") })
		if !holdsKnown && !slices.Contains(known, name) && !compare.IsNullOrZeroValue(value) {
			return false, fmt.Errorf("the relay does not know its argument %s", name)
		}
		return holdsKnown, nil
	})
}

// valueOfFirstSetArgumentOrEnvVar goes through the given provider arguments and environment variables in order, and
// returns the value of the first one that is set. It returns "" if none is set.
func (s providerConnectionSettings) valueOfFirstSetArgumentOrEnvVar(sources profile.ArgumentOrEnvVarNames) string {
	for _, source := range sources {
		if profile.IsEnvVariableName(source) {
			if value := s.env.Get(source); value != "" {
				return value
			}
			continue
		}
		for path, leaf := range compare.PrimitiveLeaves(s.config) {
			if dottedAttributePath(path) == source {
				return compare.PrimitiveAsString(leaf)
			}
		}
	}
	return ""
}

func (s providerConnectionSettings) filePathFromSetting(sources profile.ArgumentOrEnvVarNames) string {
	path := s.valueOfFirstSetArgumentOrEnvVar(sources)
	if strings.Contains(path, "-----BEGIN ") {
		// Some providers take either the path of a certificate or the certificate itself in one argument.
		return ""
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	// Do not use filepath.Join, which simplifies "link/../file" to "file". That is the wrong file if "link" is a
	// symbolic link.
	return s.dir + string(filepath.Separator) + path
}

func (s providerConnectionSettings) readPEM(pathSettings, inlinePEMSettings profile.ArgumentOrEnvVarNames) ([]byte, error) {
	if path := s.filePathFromSetting(pathSettings); path != "" {
		return os.ReadFile(path)
	}
	return []byte(s.valueOfFirstSetArgumentOrEnvVar(inlinePEMSettings)), nil
}

// checkTLSFilesAreRegularFiles returns an error unless each TLS certificate and key that the provider is configured
// with is a regular file. A named pipe, for example, can be read only once, so if tfwitness read it, nothing would be
// left for the provider to read.
func (s providerConnectionSettings) checkTLSFilesAreRegularFiles() error {
	for _, sources := range []profile.ArgumentOrEnvVarNames{s.profile.CAFile, s.profile.CertFile, s.profile.KeyFile} {
		if info, err := os.Stat(s.filePathFromSetting(sources)); err == nil && !info.Mode().IsRegular() {
			return errors.New("one of its certificates or keys is not in a regular file")
		}
	}
	return nil
}

// configWithArgumentsReplaced returns the provider's configuration with new values for some arguments. It fails if an
// argument in requiredArguments does not exist in the provider's schema. Any other argument that does not exist is
// skipped, since an older release of the provider may not have it.
func (s providerConnectionSettings) configWithArgumentsReplaced(values map[string]string, requiredArguments ...string) (cty.Value, error) {
	config, err := cty.Transform(s.config, func(path cty.Path, old cty.Value) (cty.Value, error) {
		name := dottedAttributePath(path)
		text, isReplaced := values[name]
		if !isReplaced {
			return old, nil
		}
		requiredArguments = slices.DeleteFunc(requiredArguments, func(other string) bool { return other == name })
		replaced, err := convert.Convert(cty.StringVal(text), old.Type())
		if err != nil {
			return old, fmt.Errorf("its argument %s has another type than the relay expects", name)
		}
		return replaced, nil
	})
	if err == nil && len(requiredArguments) > 0 {
		err = fmt.Errorf("it has no argument %s", requiredArguments[0])
	}
	return config, err
}

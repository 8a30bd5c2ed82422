package funcs

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// EngineRelease identifies the release of Terraform or OpenTofu whose functions should be imitated. The zero value
// gives the newest behaviour.
type EngineRelease struct {
	Dialect config.Dialect
	// Version returns the version of Terraform or OpenTofu, such as "1.9.1", or "" if that is not known. The
	// function may be nil. It is called only when a result depends on the version, since it may have to run
	// Terraform or OpenTofu.
	Version func() string
}

// firstVersionsWithLanguageChange holds the first Terraform version and the first OpenTofu version that are assumed to
// include one change to the language, such as short-circuit evaluation of && and ||. If the installed release is known
// to be older, tfwitness imitates the errors that the language gave before the change.
type firstVersionsWithLanguageChange map[config.Dialect]*version.Version

func languageChangedInVersions(terraform, openTofu string) firstVersionsWithLanguageChange {
	return firstVersionsWithLanguageChange{
		config.Terraform: version.Must(version.NewVersion(terraform)),
		config.OpenTofu:  version.Must(version.NewVersion(openTofu)),
	}
}

var (
	// nullsAccepted holds the first Terraform and OpenTofu versions in which contains() accepts a null value and
	// merge() accepts null objects. The change came with go-cty 1.18.1.
	nullsAccepted = languageChangedInVersions("1.16.0", "1.13.0")
	// anySignumAccepted holds the first Terraform and OpenTofu versions in which signum() accepts any number, and not
	// only one that fits an int. The change came with go-cty 1.20.0.
	anySignumAccepted = languageChangedInVersions("1.17.0", "1.13.0")
	// mergeListsAccepted holds the first Terraform and OpenTofu versions in which yamldecode() accepts a list of
	// mappings for YAML's merge key, as in `<<: [*a, *b]`. The change came with go-cty-yaml 1.2.0.
	mergeListsAccepted = languageChangedInVersions("1.17.0", "1.12.0")
	// shortCircuitsAdded holds the first Terraform and OpenTofu versions in which && and || short-circuit, and so
	// ignore an error in the operand that does not decide the result.
	shortCircuitsAdded = languageChangedInVersions("1.12.0", "1.10.0")
)

// firstToRefuseNegativeSubnets is the first OpenTofu release in which cidrsubnet rejects a negative subnet number,
// because it uses go-cidr 1.1.1. No Terraform release is known to reject one.
var firstToRefuseNegativeSubnets = version.Must(version.NewVersion("1.13.0"))

// versionWithoutPrerelease returns the version of Terraform or OpenTofu without any prerelease, or nil if it is
// not known.
func (e EngineRelease) versionWithoutPrerelease() *version.Version {
	if e.Version == nil {
		return nil
	}
	installed, err := version.NewVersion(e.Version())
	if err != nil {
		return nil
	}
	return installed.Core()
}

func (e EngineRelease) predatesLanguageChange(changed firstVersionsWithLanguageChange) bool {
	release := e.versionWithoutPrerelease()
	return release != nil && release.LessThan(changed[e.Dialect])
}

func (e EngineRelease) rejectsNegativeSubnetNumbers() bool {
	if e.Dialect != config.OpenTofu {
		return false
	}
	release := e.versionWithoutPrerelease()
	return release != nil && release.GreaterThanOrEqual(firstToRefuseNegativeSubnets)
}

// LacksShortCircuitOperators reports whether this release is too old to short-circuit && and ||, so that an error on
// either side fails the expression.
func (e EngineRelease) LacksShortCircuitOperators() bool {
	return e.predatesLanguageChange(shortCircuitsAdded)
}

// restrictFunctionsToThisVersion changes the functions in table so that they fail wherever this release of Terraform or
// OpenTofu would fail.
func (e EngineRelease) restrictFunctionsToThisVersion(table map[string]function.Function) {
	table["contains"] = withArgumentCheck(table["contains"], func(args []cty.Value) error {
		if !args[0].IsNull() && args[1].IsNull() && e.predatesLanguageChange(nullsAccepted) {
			return function.NewArgErrorf(1, "argument must not be null")
		}
		return nil
	})
	table["merge"] = withArgumentCheck(table["merge"], func(args []cty.Value) error {
		if areNullObjectsOfOneType(args) && e.predatesLanguageChange(nullsAccepted) {
			return errors.New("every argument is a null object, which merge accepts only from Terraform 1.16 and OpenTofu 1.13")
		}
		return nil
	})
	table["signum"] = withArgumentCheck(table["signum"], func(args []cty.Value) error {
		if compare.IsKnownNonNull(args[0]) && !fitsInt64(args[0]) && e.predatesLanguageChange(anySignumAccepted) {
			return function.NewArgErrorf(0, "value must be a whole number that fits in 64 bits")
		}
		return nil
	})
	table["yamldecode"] = withArgumentCheck(table["yamldecode"], func(args []cty.Value) error {
		if compare.IsKnownNonNull(args[0]) && yamlMergeKeyHasList(args[0].AsString()) && e.predatesLanguageChange(mergeListsAccepted) {
			return errors.New("this version of the engine cannot merge a list of mappings with <<")
		}
		return nil
	})
	table["cidrsubnet"] = e.allowingNegativeSubnetNumbers(table["cidrsubnet"])
	// When imitating Terraform, make calls to the functions that only OpenTofu has fail. Do so only if e.Version is
	// set. If it is nil, the caller has not asked for any particular release, so every function stays available.
	if e.Dialect == config.Terraform && e.Version != nil {
		for name := range table {
			if isOnlyInOpenTofu(name) {
				table[name] = failingStubForOpenTofuFunction(name)
			}
		}
	}
}

func fitsInt64(number cty.Value) bool {
	_, accuracy := number.AsBigFloat().Int64()
	return accuracy == big.Exact
}

func areNullObjectsOfOneType(args []cty.Value) bool {
	if len(args) == 0 || !args[0].Type().IsObjectType() || len(args[0].Type().AttributeTypes()) == 0 {
		return false
	}
	return !slices.ContainsFunc(args, func(arg cty.Value) bool { return !arg.IsNull() || !arg.Type().Equals(args[0].Type()) })
}

// yamlMergeKeyHasList reports whether a YAML document gives a list to the merge key, as in `<<: [*a, *b]`.
func yamlMergeKeyHasList(document string) bool {
	var root yaml.Node
	if !strings.Contains(document, "<<") || yaml.Unmarshal([]byte(document), &root) != nil {
		return false
	}
	return yamlNodeHasMergeKeyWithList(&root)
}

func yamlNodeHasMergeKeyWithList(node *yaml.Node) bool {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			value := pair[1]
			if value.Kind == yaml.AliasNode {
				value = value.Alias
			}
			if pair[0].ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode {
				return true
			}
		}
	}
	return slices.ContainsFunc(node.Content, yamlNodeHasMergeKeyWithList)
}

// allowingNegativeSubnetNumbers wraps the cidrsubnet function so that it accepts a negative subnet number, as most
// releases of Terraform and OpenTofu do. Those releases check only the number's magnitude, and return an address
// outside the network. The wrapper makes the same check, and returns an unknown value. For a release that is known to
// reject negative numbers, the call still fails.
func (e EngineRelease) allowingNegativeSubnetNumbers(cidrSubnetFunction function.Function) function.Function {
	return newFunction(cty.String, cidrSubnetFunction.Params(), func(args []cty.Value) (cty.Value, error) {
		if args[2].AsBigFloat().Sign() >= 0 || e.rejectsNegativeSubnetNumbers() {
			return cidrSubnetFunction.Call(args)
		}
		_, err := cidrSubnetFunction.Call([]cty.Value{args[0], args[1], args[2].Absolute()})
		return cty.UnknownVal(cty.String), err
	})
}

func isOnlyInOpenTofu(name string) bool {
	return strings.HasPrefix(name, "assume") || slices.Contains([]string{"base64gunzip", "cidrcontains", "urldecode"}, name)
}

// failingStubForOpenTofuFunction returns a function that fails whatever its arguments are, even unknown ones.
func failingStubForOpenTofuFunction(name string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "arguments", Type: customdecode.ExpressionClosureType},
		Type: func([]cty.Value) (cty.Type, error) {
			return cty.NilType, fmt.Errorf("there is no function named %q in Terraform; only OpenTofu has it", name)
		},
	})
}

// Package validate asks providers to validate evaluated resource configurations, and traces each diagnostic back
// to an argument in the source.
package validate

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ValidateFunc sends one evaluated configuration of a resource to its provider for validation, and returns the
// diagnostics.
type ValidateFunc func(ctx context.Context, resource *eval.Declaration, body cty.Value) ([]*pb.Diagnostic, error)

// Validator has providers validate resource configurations, and caches the answers, so that each distinct
// configuration is sent only once. It is safe for concurrent use.
type Validator struct {
	ask                ValidateFunc
	isBuiltOnPluginSDK func(resource *eval.Declaration) bool

	mutex   sync.Mutex
	answers map[validationCacheKey]func() ([]providerDiagnostic, error)
}

type validationCacheKey struct {
	schema *protocol.BlockSchema
	hash   eval.Hash
}

// New returns a Validator with an empty cache.
func New(validateWithProvider ValidateFunc, isBuiltOnPluginSDK func(resource *eval.Declaration) bool) *Validator {
	return &Validator{ask: validateWithProvider, isBuiltOnPluginSDK: isBuiltOnPluginSDK, answers: map[validationCacheKey]func() ([]providerDiagnostic, error){}}
}

// ValidateResourceInstance returns what the provider finds wrong with one instance of a resource.
func (v *Validator) ValidateResourceInstance(ctx context.Context, resource *eval.Declaration, body eval.ResourceInstanceBody) ([]issue.Fault, error) {
	key := validationCacheKey{resource.Schema, body.Hash}
	v.mutex.Lock()
	answer := v.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() ([]providerDiagnostic, error) {
			diagnostics, err := v.ask(ctx, resource, body.Value())
			return parseDiagnostics(resource.Schema, diagnostics), err
		})
		v.answers[key] = answer
	}
	v.mutex.Unlock()
	diagnostics, err := answer()
	faults := mapDiagnosticsToFaultsInSource(resource, body, diagnostics)
	if v.isBuiltOnPluginSDK(resource) {
		faults = append(faults, findNullElements(body, faults)...)
	}
	return faults, err
}

// AcceptsAnotherStringForArgument reports whether the provider would stop complaining about an argument, if that argument had another
// string in place of the one that it refused.
func (v *Validator) AcceptsAnotherStringForArgument(ctx context.Context, resource *eval.Declaration, body eval.ResourceInstanceBody, refused issue.Fault, text string) (bool, error) {
	changed, _ := cty.Transform(body.Value(), func(_ cty.Path, value cty.Value) (cty.Value, error) {
		if value.RawEquals(refused.Value) {
			return cty.StringVal(text), nil
		}
		return value, nil
	})
	answer, err := v.ask(ctx, resource, changed)
	isAboutArgument := func(diagnostic providerDiagnostic) bool {
		return diagnostic.kind == refused.Kind && strings.HasPrefix(refused.Path+".", diagnostic.path+".")
	}
	return !slices.ContainsFunc(parseDiagnostics(resource.Schema, answer), isAboutArgument), err
}

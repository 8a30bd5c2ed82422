package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ProviderOpener starts the providers that a module uses. ProviderPool supplies real providers, and tests supply fakes.
type ProviderOpener interface {
	// Open returns each provider that a resource in the module tree uses, keyed by its source address.
	Open(ctx context.Context, tree *config.ModuleTree) (map[string]Provider, error)
}

// Provider is a running provider that can validate resource configurations. It has not been configured with any
// credentials or settings.
type Provider struct {
	client.Client
	Software finding.ProgramNameAndVersion
	// Crash is an optional function that stops the provider process. If the provider had crashed, the function returns
	// the provider's panic output.
	Crash func() string
}

const (
	// answerLimit is how long a provider may take to answer one validation request.
	answerLimit = 30 * time.Second
	// maxCrashLines is how many lines of a crashed provider's output are shown. That is enough for the panic message
	// and the place where the panic happened.
	maxCrashLines = 25
)

// moduleProviders holds the running providers of one module, and sends each request about a resource to the provider
// that the resource belongs to.
type moduleProviders struct {
	bySource map[string]Provider

	mutex sync.Mutex
	// unanswered holds the addresses of the resources whose validation request failed. When a provider crashes, all the
	// requests in progress fail and any of them may be the cause, so the error message lists all these addresses.
	unanswered map[string]bool
}

func openProviders(ctx context.Context, providers ProviderOpener, tree *config.ModuleTree) (*moduleProviders, error) {
	bySource, err := providers.Open(ctx, tree)
	return &moduleProviders{bySource: bySource, unanswered: map[string]bool{}}, err
}

// resourceSchema returns the schema of a resource's type. It returns nil if the provider has no such type, or if
// the provider is the built-in one.
func (p *moduleProviders) resourceSchema(resource *config.Resource) *protocol.BlockSchema {
	return p.lookUpBlockSchema(resource.Provider, resource.ProviderSchemaKind(), resource.Type)
}

// providerBlockSchema returns the schema of a provider block. It returns nil for a provider that no resource uses,
// because such a provider is not started.
func (p *moduleProviders) providerBlockSchema(providerSource string) *protocol.BlockSchema {
	return p.lookUpBlockSchema(providerSource, protocol.ProviderConfig, "")
}

func (p *moduleProviders) lookUpBlockSchema(providerSource string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema {
	if provider, ok := p.bySource[providerSource]; ok {
		if block, err := provider.Schemas.SchemaOfType(mode, typeName); err == nil {
			return block
		}
	}
	return nil
}

func (p *moduleProviders) isBuiltOnPluginSDK(resource *eval.Declaration) bool {
	return p.bySource[resource.Resource.Provider].Schemas.IsBuiltOnPluginSDK(resource.Schema)
}

func (p *moduleProviders) providerNameAndVersion(providerSource string) *finding.ProgramNameAndVersion {
	return new(p.bySource[providerSource].Software)
}

func (p *moduleProviders) validateResourceConfig(ctx context.Context, declaration *eval.Declaration, body cty.Value) ([]*pb.Diagnostic, error) {
	if declaration.HasResourceMode(addrs.Action) {
		// Terraform evaluates every action block, but asks the provider to validate only the actions that a planned
		// change triggers. So actions are not validated here.
		return nil, nil
	}
	resource := declaration.Resource
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	diagnostics, err := p.bySource[resource.Provider].Validate(limited, resource.ProviderSchemaKind(), resource.Type, body)
	if err != nil {
		p.mutex.Lock()
		p.unanswered[declaration.Address] = true
		p.mutex.Unlock()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("provider %s gave no answer about %s within %s", resource.Provider, declaration.Address, answerLimit)
	case err != nil:
		return nil, fmt.Errorf("provider %s failed while validating %s: %w", resource.Provider, declaration.Address, err)
	}
	return diagnostics, nil
}

// errorWithProviderCrashOutput returns an error with the panic output of a provider that has crashed, which says more
// than the broken connection in err. If no provider has crashed, it returns err.
func (p *moduleProviders) errorWithProviderCrashOutput(err error, secrets *redact.Secrets) error {
	for _, source := range slices.Sorted(maps.Keys(p.bySource)) {
		if p.bySource[source].Crash == nil {
			continue
		}
		if crash := p.bySource[source].Crash(); crash != "" {
			lines := strings.Split(secrets.MaskSecretsInText(crash), "\n")
			addresses := slices.Sorted(maps.Keys(p.unanswered))
			return fmt.Errorf("provider %s crashed while validating %s:\n\n%s",
				source, strings.Join(addresses, " or "), strings.Join(lines[:min(len(lines), maxCrashLines)], "\n"))
		}
	}
	return err
}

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
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Providers supplies the providers of a module: those of a Pool, or doubles in tests.
type Providers interface {
	// Open returns, by source address, each provider that has a resource in the tree.
	Open(ctx context.Context, tree *config.Tree) (map[string]Provider, error)
}

// Provider is an unconfigured provider that is ready to validate.
type Provider struct {
	client.Client
	Software finding.Software
	// Crash stops the provider, and returns what it printed if it had crashed. It may be nil.
	Crash func() string
}

const (
	// answerLimit is how long a provider may take over one validation.
	answerLimit = 30 * time.Second
	// maxCrashLines is enough to show a panic and where it happened.
	maxCrashLines = 25
)

// moduleProviders routes each resource of one module to its provider.
type moduleProviders struct {
	bySource map[string]Provider

	mutex sync.Mutex
	// unanswered holds the addresses that are being asked about, since a crash fails them all alike.
	unanswered map[string]bool
}

func openProviders(ctx context.Context, providers Providers, tree *config.Tree) (*moduleProviders, error) {
	bySource, err := providers.Open(ctx, tree)
	return &moduleProviders{bySource: bySource, unanswered: map[string]bool{}}, err
}

// resourceSchema returns nil for a type that the provider lacks, or that is built into the engine.
func (p *moduleProviders) resourceSchema(resource *config.Resource) *protocol.Block {
	return p.schema(resource.Provider, resource.SchemaMode(), resource.Type)
}

// configurationSchema returns nil for a provider that has no resources, and so was not started.
func (p *moduleProviders) configurationSchema(source string) *protocol.Block {
	return p.schema(source, protocol.ProviderConfig, "")
}

func (p *moduleProviders) schema(source string, mode protocol.Mode, name string) *protocol.Block {
	if provider, ok := p.bySource[source]; ok {
		if block, err := provider.Schemas.Block(mode, name); err == nil {
			return block
		}
	}
	return nil
}

func (p *moduleProviders) software(source string) *finding.Software {
	return new(p.bySource[source].Software)
}

func (p *moduleProviders) validate(ctx context.Context, object *eval.Object, body cty.Value) ([]*pb.Diagnostic, error) {
	if isAction(object) {
		// The engine evaluates every action, but its provider sees only those that a change triggers.
		return nil, nil
	}
	resource := object.Resource
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	p.setUnanswered(object.Address, true)
	diagnostics, err := p.bySource[resource.Provider].Validate(limited, resource.SchemaMode(), resource.Type, body)
	p.setUnanswered(object.Address, err != nil)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("provider %s gave no answer about %s within %s", resource.Provider, object.Address, answerLimit)
	case err != nil:
		return nil, fmt.Errorf("provider %s failed while validating %s: %w", resource.Provider, object.Address, err)
	}
	return diagnostics, nil
}

func (p *moduleProviders) setUnanswered(address string, unanswered bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if unanswered {
		p.unanswered[address] = true
	} else {
		delete(p.unanswered, address)
	}
}

// withCrash returns the crash that lay behind the error of a broken connection, or else that error.
func (p *moduleProviders) withCrash(err error, secrets *redact.Secrets) error {
	for _, source := range slices.Sorted(maps.Keys(p.bySource)) {
		if p.bySource[source].Crash == nil {
			continue
		}
		if crash := p.bySource[source].Crash(); crash != "" {
			lines := strings.Split(secrets.Scrub(crash), "\n")
			addresses := slices.Sorted(maps.Keys(p.unanswered))
			return fmt.Errorf("provider %s crashed while validating %s:\n\n%s",
				source, strings.Join(addresses, " or "), strings.Join(lines[:min(len(lines), maxCrashLines)], "\n"))
		}
	}
	return err
}

package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/process"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// answerLimit is how long a provider may take over one validation.
const answerLimit = 30 * time.Second

// providers holds one unconfigured process for each provider that has resources in the module.
type providers struct {
	bySource map[string]*runningProvider

	mutex   sync.Mutex
	answers map[question]func() ([]complaint, error)
	// unanswered holds the addresses that are being asked about. A crash fails them all alike.
	unanswered map[string]bool
}

type runningProvider struct {
	locked  install.Locked
	process *process.Process
	schemas *protocol.Schemas
}

// question is one distinct resource body.
type question struct {
	schema *protocol.Block
	body   eval.Hash
}

func openProviders(ctx context.Context, options Options, root *config.Module) (*providers, error) {
	locked, err := lockedProviders(options.Root, root)
	if err != nil {
		return nil, err
	}
	p := &providers{bySource: map[string]*runningProvider{}, answers: map[question]func() ([]complaint, error){}, unanswered: map[string]bool{}}
	var group errgroup.Group
	for source, entry := range locked {
		running := &runningProvider{locked: entry}
		p.bySource[source] = running
		group.Go(func() error {
			installed, err := install.Verify(options.DataDir, entry)
			if err != nil {
				return fmt.Errorf("%w; run init first", err)
			}
			launch := process.Launch{Package: installed, Dir: options.Root, Env: quietEnviron(options.Environ)}
			running.process, running.schemas, err = options.Cache.Open(ctx, launch)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// lockedProviders gives the lock file's entry for each provider that has a resource.
func lockedProviders(dir string, root *config.Module) (map[string]install.Locked, error) {
	constraints, used := map[string][]string{}, map[string]bool{}
	for module := range root.All() {
		for _, requirement := range module.Requirements {
			constraints[requirement.Source] = append(constraints[requirement.Source], requirement.Constraints...)
		}
		for _, resource := range module.Resources {
			used[resource.Provider] = true
		}
	}
	delete(used, config.BuiltInProvider)
	lock, err := install.ReadLock(dir)
	if err != nil && !errors.Is(err, install.ErrNoLock) {
		return nil, err
	}
	locked := map[string]install.Locked{}
	for _, source := range slices.Sorted(maps.Keys(used)) {
		// The other engine may have run init, and so have chosen the other registry.
		_, hostless, _ := strings.Cut(source, "/")
		at := slices.IndexFunc(lock, func(entry install.Locked) bool { return entry.Source == source })
		if at < 0 {
			at = slices.IndexFunc(lock, func(entry install.Locked) bool { return entry.Matches(hostless) })
		}
		if at < 0 {
			return nil, fmt.Errorf("provider %s is not installed; run init first", source)
		}
		for _, constraint := range constraints[source] {
			if !lock[at].Allows(constraint) {
				return nil, fmt.Errorf("provider %s is locked at %s, but the module needs %q; run init -upgrade first", source, lock[at].Version, constraint)
			}
		}
		locked[source] = lock[at]
	}
	return locked, nil
}

// quietEnviron switches off the provider's logs, which would cost more than the validation itself.
func quietEnviron(environ []string) []string {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_LOG") || strings.HasPrefix(entry, "TF_VAR_") || strings.HasPrefix(entry, "TF_REATTACH_PROVIDERS=")
	})
	return append(environ, "TF_LOG_SDK=off")
}

func (p *providers) stop() {
	var stopping sync.WaitGroup
	for _, running := range p.bySource {
		if running.process != nil {
			stopping.Go(running.process.Stop)
		}
	}
	stopping.Wait()
}

// schema gives nil for a type that the provider lacks, or that is built into the engine.
func (p *providers) schema(resource *config.Resource) *protocol.Block {
	if running := p.bySource[resource.Provider]; running != nil {
		if block, err := running.schemas.Block(resource.Mode.InProtocol(), resource.Type); err == nil {
			return block
		}
	}
	return nil
}

// validate asks about each distinct body once, whichever resource it belongs to.
func (p *providers) validate(ctx context.Context, object *eval.Object, body eval.Body) ([]complaint, error) {
	key := question{object.Schema, body.Hash}
	p.mutex.Lock()
	answer := p.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() ([]complaint, error) { return p.ask(ctx, object, body) })
		p.answers[key] = answer
	}
	p.mutex.Unlock()
	return answer()
}

func (p *providers) ask(ctx context.Context, object *eval.Object, body eval.Body) ([]complaint, error) {
	resource := object.Resource
	encoded, err := object.Schema.Encode(body.Value())
	if err != nil {
		return nil, fmt.Errorf("cannot encode %s for its provider: %w", object.Address, err)
	}
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	p.noteUnanswered(object.Address, true)
	diagnostics, err := protocol.Validate(limited, p.bySource[resource.Provider].process, resource.Mode.InProtocol(), resource.Type, encoded)
	p.noteUnanswered(object.Address, err != nil)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("provider %s gave no answer about %s within %s", resource.Provider, object.Address, answerLimit)
	case err != nil:
		return nil, fmt.Errorf("provider %s failed while validating %s: %w", resource.Provider, object.Address, err)
	}
	return readComplaints(object.Schema, diagnostics), nil
}

func (p *providers) noteUnanswered(address string, unanswered bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if delete(p.unanswered, address); unanswered {
		p.unanswered[address] = true
	}
}

// explain replaces the error of a broken connection with the crash that lay behind it.
func (p *providers) explain(err error, secrets *redact.Secrets) error {
	p.stop()
	for _, source := range slices.Sorted(maps.Keys(p.bySource)) {
		if crash := p.bySource[source].process.Crash(); crash != "" {
			const shown = 25
			lines := strings.Split(secrets.Scrub(crash), "\n")
			return fmt.Errorf("provider %s crashed while validating %s:\n\n%s", source,
				strings.Join(slices.Sorted(maps.Keys(p.unanswered)), " or "), strings.Join(lines[:min(len(lines), shown)], "\n"))
		}
	}
	return err
}

// configurationSchema gives nil for a provider that has no resources, and so was not started.
func (p *providers) configurationSchema(source string) *protocol.Block {
	if running := p.bySource[source]; running != nil {
		block, _ := running.schemas.Block(protocol.ProviderConfig, "")
		return block
	}
	return nil
}

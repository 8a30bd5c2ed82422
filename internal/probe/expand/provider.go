package expand

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// ProviderConfig is a provider block, or the lack of one.
type ProviderConfig struct {
	// Name is as in "aws", "aws.west" or "module.network.aws".
	Name string
	// Block is nil where the provider is configured by its environment alone.
	Block *config.ProviderBlock
	// Config has an unknown value if the block cannot be evaluated.
	Config
	// Needs holds the instances that the block refers to.
	Needs []*Instance
}

// providerOf follows a resource's provider up the module calls to its block.
func (e *evaluation) providerOf(s *scope, resource *config.Resource) ProviderConfig {
	name := resource.ProviderConfig
	block := providerBlock(s.module, name, resource.Provider)
	for ; block == nil && s.parent != nil; block = providerBlock(s.module, name, resource.Provider) {
		name, s = cmp.Or(s.call.Providers[name], name), s.parent
	}
	schema := e.options.Schema(resource.Provider, protocol.ProviderConfig, "")
	found := ProviderConfig{Name: s.address + name, Block: block, Config: Config{Value: cty.DynamicVal, schema: schema}}
	body, bindings := hcl.EmptyBody(), map[string]cty.Value{"each": cty.DynamicVal}
	if block != nil {
		body = block.Body
	}
	if schema != nil {
		evaluated, needs, err := e.body(s, body, schema, bindings)
		if found.Needs = needs; err == nil {
			found.Config = evaluated
		}
	}
	return found
}

// providerBlock goes by the source and the alias, since each module has its own local names.
func providerBlock(module *config.Module, name, source string) *config.ProviderBlock {
	local, alias, _ := strings.Cut(name, ".")
	var sameSource *config.ProviderBlock
	for _, block := range module.Providers {
		if requirement := module.Requirements[block.Name]; block.Alias == alias && requirement != nil && requirement.Source == source {
			if sameSource = block; block.Name == local {
				break
			}
		}
	}
	return sameSource
}

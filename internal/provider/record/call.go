// Package record keeps the gRPC calls that Terraform or OpenTofu made to its providers during a run.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
)

// Provider identifies a provider that was used in a run, and gives access to its schemas.
type Provider struct {
	// Source is the provider's full address, such as registry.opentofu.org/hashicorp/aws.
	Source  string
	Version string
	// Schemas returns the provider's schemas, and blocks until they have been loaded.
	Schemas func() (*protocol.ProviderSchemas, error)
}

// Type is the last part of the source, such as "aws".
func (p *Provider) Type() string { return path.Base(p.Source) }

// ProviderProcess is one process of a provider.
type ProviderProcess struct {
	Provider *Provider
	// Caller lets tfwitness make its own calls to this provider process, or to another process with the same provider
	// configuration. Unlike Terraform's calls, those calls are not recorded.
	Caller protocol.Caller

	capabilities atomic.Pointer[[]byte]
}

// Client returns a client with which tfwitness can make its own calls to this provider process. The client sends the
// same client capabilities as Terraform sent in its latest plan request.
func (i *ProviderProcess) Client() (client.Client, error) {
	schemas, err := i.Provider.Schemas()
	own := client.Client{Caller: i.Caller, Schemas: schemas}
	if announced := i.capabilities.Load(); announced != nil {
		own.Capabilities = *announced
	}
	return own, err
}

// Call is the record of one call from Terraform to a provider. Its values stay encoded until something needs them.
type Call struct {
	Instance   *ProviderProcess
	RPC        protocol.RPC
	Type       string
	Start, End time.Time

	Config, Prior, Result *pb.DynamicValue
	// Planned is the planned state that Terraform passed to an apply call.
	Planned *pb.DynamicValue
	// Private, Identity and Meta are the provider protocol's private data, resource identity and provider_meta. For an
	// apply call they belong to the resource's new state, and for a plan call they belong to its prior state.
	Private, Identity, Meta []byte

	Failed bool
	// TimedOut is set on a failed call whose error says that the provider ran out of time.
	TimedOut bool
	// Replace holds the attributes that a plan names as forcing a replacement.
	Replace []cty.Path
	// Legacy is set on a plan call whose provider uses the legacy SDK's type system.
	Legacy bool
	// TooLarge is set if the request or response exceeded MaxMessage, so that its values were not kept.
	TooLarge bool
}

// DecodedCallValues holds the decoded configuration, prior state and result of a provider call. A value that the call
// does not have is null.
type DecodedCallValues struct {
	Schema                *protocol.BlockSchema
	Config, Prior, Result cty.Value
}

// ResourceMode returns whether the call is about a managed resource, a data source, an ephemeral resource or the
// provider's configuration.
func (c *Call) ResourceMode() protocol.SchemaKind {
	return cmp.Or(modeOfRPC[c.RPC], protocol.Managed)
}

// modeOfRPC gives the kind of block, such as a data source, that a provider RPC is about. Recorded RPCs that are not
// listed are about managed resources.
var modeOfRPC = map[protocol.RPC]protocol.SchemaKind{
	protocol.Configure: protocol.ProviderConfig, protocol.ReadDataSource: protocol.Data, protocol.OpenEphemeral: protocol.Ephemeral,
}

// Schema returns the schema of the resource type, data source or provider configuration that the call is about.
func (c *Call) Schema() (*protocol.BlockSchema, error) {
	schemas, err := c.Instance.Provider.Schemas()
	if err != nil {
		return nil, err
	}
	return schemas.SchemaOfType(c.ResourceMode(), c.Type)
}

// DecodeValues decodes the call's values.
func (c *Call) DecodeValues() (DecodedCallValues, error) {
	if c.TooLarge {
		return DecodedCallValues{}, fmt.Errorf("its values are larger than the limit of %d MiB", MaxMessage>>20)
	}
	schema, err := c.Schema()
	if err != nil {
		return DecodedCallValues{}, err
	}
	config, configErr := schema.DecodeValue(c.Config)
	prior, priorErr := schema.DecodeValue(c.Prior)
	result := prior
	if c.Result != c.Prior {
		result, err = schema.DecodeValue(c.Result)
	}
	if errors.Join(configErr, priorErr, err) != nil {
		// Do not pass on the decoder's error, which could quote a secret value.
		return DecodedCallValues{}, fmt.Errorf("a value of %s does not fit its schema", c.Type)
	}
	return DecodedCallValues{schema, config, prior, result}, nil
}

// CreatesObject reports whether a plan or apply call creates a new object, which means that it has no prior state.
func (c *Call) CreatesObject() bool { return !c.TooLarge && c.Prior == nil }

// DestroysObject reports whether a plan or apply call destroys an object, which means that it has no configuration.
func (c *Call) DestroysObject() bool { return !c.TooLarge && c.Config == nil }

// Package record keeps the calls that an engine made to its providers during a run.
package record

import (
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

// Provider is a provider package.
type Provider struct {
	// Source is host/namespace/type.
	Source  string
	Version string
	// Schemas waits for the provider's schemas.
	Schemas func() (*protocol.Schemas, error)
}

// Type is the last part of the source, such as "aws".
func (p *Provider) Type() string { return path.Base(p.Source) }

// Instance is one process of a provider.
type Instance struct {
	Provider *Provider
	// Caller reaches the process, or a twin with the same configuration, unrecorded.
	Caller protocol.Caller

	capabilities atomic.Pointer[[]byte]
}

// Client makes calls of our own to the instance, with the capabilities that the engine last announced.
func (i *Instance) Client() (client.Client, error) {
	schemas, err := i.Provider.Schemas()
	own := client.Client{Caller: i.Caller, Schemas: schemas}
	if announced := i.capabilities.Load(); announced != nil {
		own.Capabilities = *announced
	}
	return own, err
}

// Call is what is kept of one RPC. Its values stay encoded until something needs them.
type Call struct {
	Instance   *Instance
	RPC        protocol.RPC
	Type       string
	Start, End time.Time

	Config, Prior, Result *pb.DynamicValue
	// Planned is what an apply was asked to make.
	Planned *pb.DynamicValue
	// Private and Identity go with the object as it exists after the call: Result after an
	// apply, Prior after a plan.
	Private, Identity, Meta []byte

	Failed bool
	// Replace holds the attributes that a plan names as forcing a replacement.
	Replace []cty.Path
	// Legacy is set on a plan of the older SDK.
	Legacy bool
	// TooLarge is set when the values were not kept.
	TooLarge bool
}

// Values are a call's values, decoded. Those that the call lacks are null.
type Values struct {
	Schema                *protocol.Block
	Config, Prior, Result cty.Value
}

// Mode is the sort of thing that the call is about.
func (c *Call) Mode() protocol.Mode {
	switch c.RPC {
	case protocol.Configure:
		return protocol.ProviderConfig
	case protocol.ReadDataSource:
		return protocol.Data
	case protocol.OpenEphemeral:
		return protocol.Ephemeral
	default:
		return protocol.Managed
	}
}

// Schema is the schema of the call's values.
func (c *Call) Schema() (*protocol.Block, error) {
	schemas, err := c.Instance.Provider.Schemas()
	if err != nil {
		return nil, err
	}
	return schemas.Block(c.Mode(), c.Type)
}

// Values decodes the call's values.
func (c *Call) Values() (Values, error) {
	if c.TooLarge {
		return Values{}, fmt.Errorf("its values are larger than the limit of %d MiB", MaxMessage>>20)
	}
	schema, err := c.Schema()
	if err != nil {
		return Values{}, err
	}
	config, configErr := schema.Decode(c.Config)
	prior, priorErr := schema.Decode(c.Prior)
	result := prior
	if c.Result != c.Prior {
		result, err = schema.Decode(c.Result)
	}
	if errors.Join(configErr, priorErr, err) != nil {
		// The decoder's own words could quote a value.
		return Values{}, fmt.Errorf("a value of %s does not fit its schema", c.Type)
	}
	return Values{schema, config, prior, result}, nil
}

// Creates reports whether a plan or an apply starts from no object.
func (c *Call) Creates() bool { return !c.TooLarge && c.Prior == nil }

// Destroys reports whether a plan or an apply is that of an object's removal.
func (c *Call) Destroys() bool { return !c.TooLarge && c.Config == nil }

package protocol

import (
	"errors"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// SchemaKind says what a schema describes: a managed resource, a data source, an ephemeral resource, an action or the
// provider's configuration.
type SchemaKind int

// The kinds of block that a provider has schemas for.
const (
	Managed SchemaKind = iota
	Data
	Ephemeral
	Action
	ProviderConfig
)

// ErrNoSchema means that the provider has no schema for the requested resource type, data source or the like.
var ErrNoSchema = errors.New("the provider has no such type")

// ProviderSchemas is a provider's answer to GetSchema. Large providers have thousands of types, so each
// is decoded only on first use. It is safe for concurrent use.
type ProviderSchemas struct {
	Version Version
	// Raw is the response as the provider sent it.
	Raw []byte

	index   func() (*pb.SchemaResponse, error)
	decoded sync.Map
}

type schemaKey struct {
	mode SchemaKind
	name string
}

// NewProviderSchemas wraps a provider's encoded GetSchema response. Nothing is decoded until it is needed.
func NewProviderSchemas(version Version, raw []byte) *ProviderSchemas {
	return &ProviderSchemas{Version: version, Raw: raw, index: sync.OnceValues(func() (*pb.SchemaResponse, error) {
		response := &pb.SchemaResponse{}
		if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(raw, response); err != nil {
			return nil, fmt.Errorf("decoding the provider's schemas: %w", err)
		}
		return response, FirstError(response.GetDiagnostics())
	})}
}

// RegisterSchemaForTest registers a type's schema directly, without a GetSchema response. It is for the fake
// providers of tests.
func (s *ProviderSchemas) RegisterSchemaForTest(mode SchemaKind, typeName string, block *BlockSchema) {
	s.decoded.Store(schemaKey{mode, typeName}, block)
}

// Err returns an error if the provider's GetSchema response cannot be decoded, or contains an error diagnostic.
func (s *ProviderSchemas) Err() error {
	_, err := s.index()
	return err
}

// IsGetSchemaCallOptional reports whether the provider declares that a newly started provider process can serve other
// calls without first receiving a GetSchema call.
func (s *ProviderSchemas) IsGetSchemaCallOptional() bool {
	index, _ := s.index()
	return index.GetCapabilities().GetSchemaCallOptional()
}

// IsBuiltOnPluginSDK reports whether a resource type or data source is implemented with terraform-plugin-sdk, and not with
// terraform-plugin-framework. There are two signs of that. A provider that uses the SDK alone does not ask to plan
// destroys. In a provider that uses both, only the SDK gives a type an id which is both optional and computed.
func (s *ProviderSchemas) IsBuiltOnPluginSDK(schema *BlockSchema) bool {
	index, _ := s.index()
	id := schema.Field("id")
	return s.Version == V5 && !index.GetCapabilities().GetPlanDestroy() || id != nil && id.Optional && id.Computed
}

// SchemaOfType returns the schema of one resource type, data source or the like. When the caller asks for the schema of the
// provider's own configuration, typeName is ignored.
func (s *ProviderSchemas) SchemaOfType(mode SchemaKind, typeName string) (*BlockSchema, error) {
	key := schemaKey{mode, typeName}
	if block, ok := s.decoded.Load(key); ok {
		return block.(*BlockSchema), nil
	}
	index, err := s.index()
	if err != nil {
		return nil, err
	}
	raw, found := index.GetProvider(), true
	switch mode {
	case Managed:
		raw, found = index.GetResources()[typeName]
	case Data:
		raw, found = index.GetDataSources()[typeName]
	case Ephemeral:
		raw, found = index.GetEphemeralResources()[typeName]
	case Action:
		var action *pb.ActionSchema
		action, found = index.GetActions()[typeName]
		raw = action.GetSchema()
	case ProviderConfig:
	}
	if !found {
		return nil, fmt.Errorf("%s: %w", typeName, ErrNoSchema)
	}
	var schema pb.Schema
	if err := proto.Unmarshal(raw, &schema); err != nil {
		return nil, fmt.Errorf("decoding the schema of %s: %w", typeName, err)
	}
	block, err := s.decodeBlock(schema.GetBlock())
	if err != nil {
		return nil, fmt.Errorf("decoding the schema of %s: %w", typeName, err)
	}
	s.decoded.Store(key, block)
	return block, nil
}

func (s *ProviderSchemas) decodeBlock(source *pb.Block) (*BlockSchema, error) {
	fields, err := s.decodeAttributes(source.GetAttributes())
	if err != nil {
		return nil, err
	}
	for _, child := range source.GetBlocks() {
		nested, err := s.decodeBlock(child.GetBlock())
		if err != nil {
			return nil, err
		}
		fields = append(fields, &AttributeOrBlockSchema{
			Name: child.GetName(), Nested: nested, Nesting: NestingMode(child.GetNesting()), IsBlock: true,
			MinItems: int(child.GetMinItems()), MaxItems: int(child.GetMaxItems()),
			Deprecated: nested.Deprecated, Computed: s.Version == V6 && child.GetBlock().GetComputed(),
		})
	}
	block := NewBlockSchema(fields...)
	block.Deprecated = source.GetDeprecated()
	return block, nil
}

func (s *ProviderSchemas) decodeAttributes(encoded [][]byte) ([]*AttributeOrBlockSchema, error) {
	fields := make([]*AttributeOrBlockSchema, len(encoded))
	for i, raw := range encoded {
		var err error
		if fields[i], err = s.decodeAttribute(raw); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (s *ProviderSchemas) decodeAttribute(raw []byte) (*AttributeOrBlockSchema, error) {
	var source pb.Attribute6
	if err := proto.Unmarshal(raw, &source); err != nil {
		return nil, err
	}
	field := &AttributeOrBlockSchema{
		Name: source.GetName(), Description: string(source.GetDescription()),
		Required: source.GetRequired(), Optional: source.GetOptional(), Computed: source.GetComputed(),
		Sensitive: source.GetSensitive(), Deprecated: source.GetDeprecated(), WriteOnly: source.GetWriteOnly(),
	}
	if s.Version == V5 {
		var old pb.Attribute5
		if err := proto.Unmarshal(raw, &old); err != nil {
			return nil, err
		}
		field.WriteOnly = old.GetWriteOnly()
	}
	if source.GetNested() == nil {
		return field, field.Type.UnmarshalJSON(source.GetType())
	}
	children, err := s.decodeAttributes(source.GetNested().GetAttributes())
	if err != nil {
		return nil, err
	}
	field.Nested, field.Nesting = NewBlockSchema(children...), NestingMode(source.GetNested().GetNesting())
	return field, nil
}

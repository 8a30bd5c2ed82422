package host

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

// deprecationWarningFilter removes the warnings that older SDKs give for a deprecated argument that is not set.
// They warn for a null, and for any variable, since variables are unknown while the engine validates.
type deprecationWarningFilter struct {
	// source looks up in the source code whether an argument is null. It is set only for the validate command. In
	// plan and apply, the engine validates again once it knows the variables, so a real warning still appears.
	source *unsetArgumentChecker

	mu sync.Mutex
	// removed records each warning that was removed. kept holds the arguments whose warning was passed on to the
	// user at least once.
	removed map[deprecationWarningKey]bool
	kept    map[resourceArgumentKey]bool
}

type resourceArgumentKey struct{ typeName, path string }

// deprecationWarningKey identifies a deprecation warning by its argument, and a hash of the configuration that it was for.
type deprecationWarningKey struct {
	about  resourceArgumentKey
	config [sha256.Size]byte
}

var validationModes = map[protocol.RPC]protocol.Mode{
	protocol.ValidateResource: protocol.Managed, protocol.ValidateDataSource: protocol.Data, protocol.ValidateProvider: protocol.ProviderConfig,
}

// validationCall is a call from the engine to a provider, which may be a request to validate a configuration.
type validationCall struct {
	provider *record.Provider
	rpc      protocol.RPC
	request  []byte
	// knowsVariables is set once the engine is planning, and has the variables' values. An unknown value then
	// comes from another resource.
	knowsVariables bool
}

// removeFalseWarnings removes the false deprecation warnings from a provider's validation response. Any other response is
// returned unchanged.
func (d *deprecationWarningFilter) removeFalseWarnings(call validationCall, response []byte) []byte {
	mode, isValidation := validationModes[call.rpc]
	if !isValidation || !bytes.Contains(bytes.ToLower(response), []byte("deprecated")) {
		return response
	}
	schemas, err := call.provider.Schemas()
	if err != nil {
		return response
	}
	asked, answer, diagnostics := decodeValidationCall(schemas.Version, mode, call.request, response)
	if asked == nil {
		return response
	}
	schema, err := schemas.Block(mode, asked.GetTypeName())
	if err != nil {
		return response
	}
	value, err := schema.Decode(asked.GetConfig())
	if err != nil {
		return response
	}
	before := len(*diagnostics)
	*diagnostics = slices.DeleteFunc(*diagnostics, func(diagnostic *pb.Diagnostic) bool {
		path := protocol.DiagnosticPath(diagnostic)
		if !protocol.IsDeprecation(diagnostic) || len(schema.FieldsAlongPath(path)) == 0 {
			return false
		}
		spurious := compare.IsNullOrUnknownAt(value, path)
		if spurious && !compare.IsNullAt(value, path) {
			// The value is unknown, and may turn out to be set.
			spurious = !call.knowsVariables
			if d.source != nil {
				spurious = d.source.isUnset(mode, asked.GetTypeName(), schema, value, path)
			}
		}
		d.recordWarning(resourceArgumentKey{asked.GetTypeName(), fmt.Sprintf("%#v", path)}, asked.GetConfig(), spurious)
		return spurious
	})
	if filtered, err := proto.Marshal(answer); err == nil && len(*diagnostics) < before {
		return filtered
	}
	return response
}

// unsetArgumentChecker tells whether an argument is null under the values that the variables have now.
type unsetArgumentChecker struct {
	tree *config.Tree
	// tracer evaluates the source with the variables' values. mu guards the use of its result.
	tracer func() *graph.ValueSourceTracer
	mu     sync.Mutex
}

// isUnset reports whether the argument at path is null in every resource block that could have produced this
// configuration.
func (u *unsetArgumentChecker) isUnset(mode protocol.Mode, typeName string, schema *protocol.Block, value cty.Value, path cty.Path) bool {
	u.mu.Lock()
	defer u.mu.Unlock()

	found := false
	for module := range u.tree.Root.All() {
		for _, resource := range module.Resources {
			if resource.Type != typeName || resource.SchemaMode() != mode || !resource.CouldEvaluateTo(schema, value) {
				continue
			}
			if !u.tracer().IsArgumentAlwaysNull(module, resource, resource.LocateArgument(schema, value, path)) {
				return false
			}
			found = true
		}
	}
	return found
}

// decodeValidationCall decodes a validation request and its response, whose message types differ between resources and
// providers. It also returns a pointer to the response's diagnostics. All results are nil if decoding fails.
func decodeValidationCall(version protocol.Version, mode protocol.Mode, request, response []byte) (*pb.ConfigRequest, proto.Message, *[]*pb.Diagnostic) {
	asked := &pb.ConfigRequest{}
	plain := &pb.DiagnosticsResponse{}
	var answer proto.Message = plain
	diagnostics := &plain.Diagnostics
	var err error
	if mode == protocol.ProviderConfig {
		var own pb.ValidateProviderRequest
		err = proto.Unmarshal(request, &own)
		asked.Config = own.GetConfig()
		if version == protocol.V5 {
			prepared := &pb.StateResponse{}
			answer, diagnostics = prepared, &prepared.Diagnostics
		}
	} else {
		err = proto.Unmarshal(request, asked)
	}
	if err != nil || proto.Unmarshal(response, answer) != nil {
		return nil, nil, nil
	}
	return asked, answer, diagnostics
}

func (d *deprecationWarningFilter) recordWarning(about resourceArgumentKey, encoded *pb.DynamicValue, removed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if removed {
		d.removed[deprecationWarningKey{about, sha256.Sum256(encoded.GetMsgpack())}] = true
	} else {
		d.kept[about] = true
	}
}

// countRemovedWarnings returns how many deprecation warnings were removed. It leaves out the arguments for which the
// user saw a warning anyway.
func (d *deprecationWarningFilter) countRemovedWarnings() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	count := 0
	for warning := range d.removed {
		if !d.kept[warning.about] {
			count++
		}
	}
	return count
}

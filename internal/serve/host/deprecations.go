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

// deprecationWarningFilter removes a provider's false warnings about deprecated arguments that the user has not really
// set. Older provider SDKs give such a warning even if the argument is null. They also give it if the argument refers
// to a variable that will turn out to be null, because variables are unknown while Terraform validates.
type deprecationWarningFilter struct {
	// source evaluates the .tf files to tell whether a deprecated argument is null. It is set only for
	// `terraform validate`, and is nil for plan and apply. Those two commands validate a second time once the input
	// variables are known, so the provider's request then shows whether the argument is null.
	source *nullArgumentChecker

	mu sync.Mutex
	// removed is the set of deprecation warnings that were hidden. kept is the set of arguments for which the user saw
	// a deprecation warning at least once.
	removed map[deprecationWarningKey]bool
	kept    map[resourceArgumentKey]bool
}

type resourceArgumentKey struct{ typeName, path string }

// deprecationWarningKey identifies a deprecation warning by the deprecated argument, and by a hash of the resource
// configuration that was validated.
type deprecationWarningKey struct {
	about  resourceArgumentKey
	config [sha256.Size]byte
}

var validationModes = map[protocol.RPC]protocol.SchemaKind{
	protocol.ValidateResource: protocol.Managed, protocol.ValidateDataSource: protocol.Data, protocol.ValidateProvider: protocol.ProviderConfig,
}

// validationCall holds a request from Terraform to a provider, so that deprecation warnings can be filtered from the
// response. Filtering happens only if rpc is one of the validation RPCs.
type validationCall struct {
	provider *record.Provider
	rpc      protocol.RPC
	request  []byte
	// knowsVariables is true once Terraform is planning, and so knows the values of input variables. From then on, an
	// unknown value comes from another resource and not from a variable.
	knowsVariables bool
}

// removeWarningsAboutUnsetArguments removes, from a provider's validation response, the deprecation warnings about
// arguments that are not really set. It returns the response of any other RPC unchanged.
func (d *deprecationWarningFilter) removeWarningsAboutUnsetArguments(call validationCall, response []byte) []byte {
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
	schema, err := schemas.SchemaOfType(mode, asked.GetTypeName())
	if err != nil {
		return response
	}
	value, err := schema.DecodeValue(asked.GetConfig())
	if err != nil {
		return response
	}
	before := len(*diagnostics)
	*diagnostics = slices.DeleteFunc(*diagnostics, func(diagnostic *pb.Diagnostic) bool {
		path := protocol.AttributePathOfDiagnostic(diagnostic)
		if !protocol.IsDeprecation(diagnostic) || len(schema.FieldsAlongPath(path)) == 0 {
			return false
		}
		spurious := compare.IsNullOrUnknownAt(value, path)
		if spurious && !compare.IsNullAt(value, path) {
			// The provider warned about a deprecated argument whose value is unknown. While Terraform does not know the
			// input variables yet, the value may come from a variable that is null, so hide the warning as spurious.
			// Once the variables are known, an unknown value must come from another resource, so keep the warning.
			spurious = !call.knowsVariables
			if d.source != nil {
				spurious = d.source.isNullInAllMatchingResourceBlocks(mode, asked.GetTypeName(), schema, value, path)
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

// nullArgumentChecker evaluates the configuration with the current values of its input variables, to tell whether an
// argument is null.
type nullArgumentChecker struct {
	tree *config.ModuleTree
	// tracer returns an evaluator for the configuration's expressions that knows the input variables' values. Hold mu
	// while using that evaluator.
	tracer func() *graph.ValueSourceTracer
	mu     sync.Mutex
}

// isNullInAllMatchingResourceBlocks reports whether the argument at path evaluates to null in the .tf files.
// Terraform's validation request gives only a resource's type and configuration, and not its address. So the method
// checks every resource block of that type which could have produced validatedConfig.
func (u *nullArgumentChecker) isNullInAllMatchingResourceBlocks(
	mode protocol.SchemaKind,
	typeName string,
	schema *protocol.BlockSchema,
	validatedConfig cty.Value,
	path cty.Path,
) bool {
	u.mu.Lock()
	defer u.mu.Unlock()

	found := false
	for module := range u.tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			if resource.Type != typeName || resource.ProviderSchemaKind() != mode || !resource.CouldEvaluateTo(schema, validatedConfig) {
				continue
			}
			if !u.tracer().IsArgumentAlwaysNull(module, resource, resource.LocateArgument(schema, validatedConfig, path)) {
				return false
			}
			found = true
		}
	}
	return found
}

// decodeValidationCall decodes a validation request and its response, whose message types differ between resources and
// providers. It also returns a pointer to the response's diagnostics. All results are nil if decoding fails.
func decodeValidationCall(version protocol.Version, mode protocol.SchemaKind, request, response []byte) (*pb.ConfigRequest, proto.Message, *[]*pb.Diagnostic) {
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

func (d *deprecationWarningFilter) recordWarning(argument resourceArgumentKey, resourceConfig *pb.DynamicValue, wasRemoved bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if wasRemoved {
		d.removed[deprecationWarningKey{argument, sha256.Sum256(resourceConfig.GetMsgpack())}] = true
	} else {
		d.kept[argument] = true
	}
}

// countRemovedWarnings returns how many deprecation warnings were hidden from the user. A hidden warning is not counted
// if the user saw another deprecation warning about the same argument.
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

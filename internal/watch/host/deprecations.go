package host

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// deprecations removes the warnings that older SDKs give for a deprecated argument whose value is
// null or not known yet. The engine validates again once it has the value, so a true one returns.
type deprecations struct {
	mu sync.Mutex
	// removed holds, for each argument, the configurations that it was removed for.
	removed map[argument]map[[sha256.Size]byte]bool
	kept    map[argument]bool
}

type argument struct{ typeName, path string }

var validationModes = map[protocol.RPC]protocol.Mode{
	protocol.ValidateResource: protocol.Managed, protocol.ValidateDataSource: protocol.Data, protocol.ValidateProvider: protocol.ProviderConfig,
}

// filter returns the response itself unless there is something to remove.
func (d *deprecations) filter(provider *record.Provider, rpc protocol.RPC, request, response []byte) []byte {
	mode, isValidation := validationModes[rpc]
	if !isValidation || !bytes.Contains(bytes.ToLower(response), []byte("deprecated")) {
		return response
	}
	schemas, err := provider.Schemas()
	if err != nil {
		return response
	}
	asked, answer, diagnostics := decodeValidation(schemas.Version, mode, request, response)
	if asked == nil {
		return response
	}
	schema, err := schemas.Block(mode, asked.GetTypeName())
	if err != nil {
		return response
	}
	config, err := schema.Decode(asked.GetConfig())
	if err != nil {
		return response
	}
	before := len(*diagnostics)
	*diagnostics = slices.DeleteFunc(*diagnostics, func(diagnostic *pb.Diagnostic) bool {
		path := protocol.DiagnosticPath(diagnostic)
		if !protocol.IsDeprecation(diagnostic) || len(schema.FieldsAlong(path)) == 0 {
			return false
		}
		spurious := compare.IsUnset(config, path)
		d.note(argument{asked.GetTypeName(), fmt.Sprintf("%#v", path)}, asked.GetConfig(), spurious)
		return spurious
	})
	if filtered, err := proto.Marshal(answer); err == nil && len(*diagnostics) < before {
		return filtered
	}
	return response
}

// decodeValidation evens out the messages, which differ for a provider's own configuration.
func decodeValidation(version protocol.Version, mode protocol.Mode, request, response []byte) (*pb.ConfigRequest, proto.Message, *[]*pb.Diagnostic) {
	asked, plain := &pb.ConfigRequest{}, &pb.DiagnosticsResponse{}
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

func (d *deprecations) note(about argument, config *pb.DynamicValue, removed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.removed == nil {
		d.removed, d.kept = map[argument]map[[sha256.Size]byte]bool{}, map[argument]bool{}
	}
	if !removed {
		d.kept[about] = true
		return
	}
	if d.removed[about] == nil {
		d.removed[about] = map[[sha256.Size]byte]bool{}
	}
	d.removed[about][sha256.Sum256(config.GetMsgpack())] = true
}

// count leaves out the arguments whose warning the user got after all.
func (d *deprecations) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	count := 0
	for about, configs := range d.removed {
		if !d.kept[about] {
			count += len(configs)
		}
	}
	return count
}

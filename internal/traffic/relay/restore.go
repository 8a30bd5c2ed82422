package relay

import (
	"bytes"
	"errors"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// responseTypes maps a provider RPC to an empty message of its response type, for decoding. It lists only the RPCs
// whose responses may contain the address of the relay, which is the local HTTP proxy between the provider and its API.
var responseTypes = map[protocol.RPC]proto.Message{
	protocol.Read:           &pb.ReadResponse{},
	protocol.Plan:           &pb.PlanResponse{},
	protocol.Apply:          &pb.ApplyResponse{},
	protocol.Import:         &pb.ImportResponse{},
	protocol.OpenEphemeral:  &pb.OpenEphemeralResponse{},
	protocol.ReadDataSource: &pb.StateResponse{},
	protocol.UpgradeState:   &pb.StateResponse{},
	protocol.MoveState:      &pb.StateResponse{},
	protocol.Configure:      &pb.DiagnosticsResponse{},
}

// ReplaceRelayAddressWithAPIAddress rewrites a provider's gRPC response to Terraform, replacing the address of the
// relay (tfwitness's local HTTP proxy) with the address of the real API. The proxy's address must never end up in a
// state, a plan or a message.
func (r *Relay) ReplaceRelayAddressWithAPIAddress(rpc protocol.RPC, response []byte) []byte {
	empty, known := responseTypes[rpc]
	if !known || !bytes.Contains(response, []byte(r.host)) {
		return response
	}
	message := proto.Clone(empty)
	if proto.Unmarshal(response, message) != nil {
		return response
	}
	r.replaceRelayAddressInProtobuf(message.ProtoReflect())
	if restored, err := proto.Marshal(message); err == nil {
		return restored
	}
	return response
}

func (r *Relay) replaceRelayAddressInProtobuf(message protoreflect.Message) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsList():
			for i := range value.List().Len() {
				r.replaceRelayAddressInProtobuf(value.List().Get(i).Message())
			}
		case field.Message() != nil:
			r.replaceRelayAddressInProtobuf(value.Message())
		case field.Kind() == protoreflect.StringKind:
			message.Set(field, protoreflect.ValueOfString(r.outward.Replace(value.String())))
		case field.Name() == "msgpack":
			message.Set(field, protoreflect.ValueOfBytes(r.replaceRelayAddressInMsgpack(value.Bytes())))
		case field.Name() == "identity":
			// This protobuf field holds the encoded identity of a resource. Decode it with the message type
			// pb.StateResponse, which has the same layout: both messages hold an encoded value in their first field.
			var identity pb.StateResponse
			if proto.Unmarshal(value.Bytes(), &identity) == nil {
				r.replaceRelayAddressInProtobuf(identity.ProtoReflect())
				restored, _ := proto.Marshal(&identity)
				message.Set(field, protoreflect.ValueOfBytes(restored))
			}
		case field.Name() == "json" || field.Name() == "private":
			// The field holds JSON text, in which the proxy's address can be replaced like any other substring. That
			// includes the field named "private", because both provider SDKs store a resource's private data as JSON.
			message.Set(field, protoreflect.ValueOfBytes([]byte(r.outward.Replace(string(value.Bytes())))))
		}
		return true
	})
}

// replaceRelayAddressInMsgpack replaces the relay's address with the API's in every string of a msgpack value. It
// copies the value token by token, so it needs no schema.
func (r *Relay) replaceRelayAddressInMsgpack(packed []byte) []byte {
	var out bytes.Buffer
	decoder := msgpack.NewDecoder(bytes.NewReader(packed))
	encoder := msgpack.NewEncoder(&out)
	for {
		code, err := decoder.PeekCode()
		if errors.Is(err, io.EOF) {
			return out.Bytes()
		}
		switch {
		case msgpcode.IsString(code):
			text, readErr := decoder.DecodeString()
			err = errors.Join(readErr, encoder.EncodeString(r.outward.Replace(text)))
		case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
			length, readErr := decoder.DecodeArrayLen()
			err = errors.Join(readErr, encoder.EncodeArrayLen(length))
		case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
			length, readErr := decoder.DecodeMapLen()
			err = errors.Join(readErr, encoder.EncodeMapLen(length))
		default:
			var token msgpack.RawMessage
			token, err = decoder.DecodeRaw()
			out.Write(token)
		}
		if err != nil {
			return packed
		}
	}
}

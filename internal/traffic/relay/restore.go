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

// Restore puts the API's address back wherever a response to the engine holds the relay's, so
// that it never reaches a state, a plan or a message.
func (r *Relay) Restore(rpc protocol.RPC, response []byte) []byte {
	if !bytes.Contains(response, []byte(r.host)) {
		return response
	}
	var message proto.Message
	switch rpc {
	case protocol.Read:
		message = &pb.ReadResponse{}
	case protocol.Plan:
		message = &pb.PlanResponse{}
	case protocol.Apply:
		message = &pb.ApplyResponse{}
	case protocol.Import:
		message = &pb.ImportResponse{}
	case protocol.OpenEphemeral:
		message = &pb.OpenEphemeralResponse{}
	case protocol.ReadDataSource, protocol.UpgradeState, protocol.MoveState:
		message = &pb.StateResponse{}
	case protocol.Configure:
		message = &pb.DiagnosticsResponse{}
	default:
		return response
	}
	if proto.Unmarshal(response, message) != nil {
		return response
	}
	r.restoreIn(message.ProtoReflect())
	if restored, err := proto.Marshal(message); err == nil {
		return restored
	}
	return response
}

func (r *Relay) restoreIn(message protoreflect.Message) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.IsList():
			for i := range value.List().Len() {
				r.restoreIn(value.List().Get(i).Message())
			}
		case field.Message() != nil:
			r.restoreIn(value.Message())
		case field.Kind() == protoreflect.StringKind:
			message.Set(field, protoreflect.ValueOfString(r.outward.Replace(value.String())))
		case field.Name() == "msgpack":
			message.Set(field, protoreflect.ValueOfBytes(r.restoreMsgpack(value.Bytes())))
		case field.Name() == "identity":
			// An identity is a message whose only field is a value, as in a StateResponse.
			var identity pb.StateResponse
			if proto.Unmarshal(value.Bytes(), &identity) == nil {
				r.restoreIn(identity.ProtoReflect())
				restored, _ := proto.Marshal(&identity)
				message.Set(field, protoreflect.ValueOfBytes(restored))
			}
		case field.Name() == "json" || field.Name() == "private":
			// Both SDKs keep private data as JSON.
			message.Set(field, protoreflect.ValueOfBytes([]byte(r.outward.Replace(string(value.Bytes())))))
		}
		return true
	})
}

// restoreMsgpack copies a value token by token, which needs no schema.
func (r *Relay) restoreMsgpack(packed []byte) []byte {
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

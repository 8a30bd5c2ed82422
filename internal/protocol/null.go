package protocol

import (
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

const msgpackNil = 0xc0

// IsEncodedNull reports whether an encoded value is null or absent, without decoding it.
func IsEncodedNull(value *pb.DynamicValue) bool {
	if packed := value.GetMsgpack(); len(packed) > 0 {
		return packed[0] == msgpackNil
	}
	return len(value.GetJson()) == 0 || string(value.GetJson()) == "null"
}

// IsRequestToDestroy reports whether an encoded Apply request destroys its object.
func IsRequestToDestroy(encoded []byte) bool {
	var request pb.ApplyRequest
	return proto.Unmarshal(encoded, &request) == nil && IsEncodedNull(request.GetPlanned())
}

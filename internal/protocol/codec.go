package protocol

import (
	"fmt"

	"google.golang.org/grpc/mem"
)

// Window is the size in bytes of gRPC's HTTP/2 flow-control windows. Setting a fixed size also stops gRPC from sending
// pings to estimate the bandwidth, which is pointless on a local socket.
const Window = 4 << 20

// RawCodec is a gRPC codec that passes messages on without decoding them. Both sending and receiving use a *[]byte.
type RawCodec struct{}

// Name returns "proto", the gRPC content subtype that Terraform, OpenTofu and providers expect.
func (RawCodec) Name() string { return "proto" }

// Marshal hands the bytes to gRPC without a copy.
func (RawCodec) Marshal(message any) (mem.BufferSlice, error) {
	frame, ok := message.(*[]byte)
	if !ok {
		return nil, fmt.Errorf("cannot send a %T as a raw frame", message)
	}
	return mem.BufferSlice{mem.SliceBuffer(*frame)}, nil
}

// Unmarshal copies the bytes out of gRPC's pooled buffers.
func (RawCodec) Unmarshal(data mem.BufferSlice, message any) error {
	frame, ok := message.(*[]byte)
	if !ok {
		return fmt.Errorf("cannot receive a raw frame into a %T", message)
	}
	*frame = data.Materialize()
	return nil
}

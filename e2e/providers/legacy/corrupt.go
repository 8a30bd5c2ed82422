package main

import (
	"bytes"
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// corrupting sends the number 424242 as NaN, on which go-cty's decoder panics.
type corrupting struct{ *schema.GRPCProviderServer }

func (c corrupting) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	resp, err := c.GRPCProviderServer.ReadResource(ctx, req)
	if err == nil && resp.NewState != nil {
		const msgpack424242, msgpackNaN = "\xce\x00\x06\x79\x32", "\xcb\x7f\xf8\x00\x00\x00\x00\x00\x01"
		resp.NewState.MsgPack = bytes.ReplaceAll(resp.NewState.MsgPack, []byte(msgpack424242), []byte(msgpackNaN))
	}
	return resp, err
}

package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

// countdown is an action. Its RPCs, one of them a stream, are among those that tfwitness does not know.
type countdown struct{}

func (countdown) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "modern_countdown"
}

func (countdown) Schema(context.Context, action.SchemaRequest, *action.SchemaResponse) {}

func (countdown) Invoke(_ context.Context, _ action.InvokeRequest, resp *action.InvokeResponse) {
	for _, message := range []string{"three", "two", "one"} {
		resp.SendProgress(action.InvokeProgressEvent{Message: message})
	}
}

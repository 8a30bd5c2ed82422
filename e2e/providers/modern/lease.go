package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

const leaseName = "short-lived-credential"

// lease is an ephemeral resource: a token that the API accepts until the engine closes it.
type lease struct{ client *things.Client }

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "modern_lease"
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{"token": schema.StringAttribute{Computed: true}}
}

func (l lease) Open(ctx context.Context, _ ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	resp.Diagnostics = failure(l.client.Call(ctx, http.MethodPut, leaseName, thing{Name: leaseName}, nil))
	resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root("token"), "lease:"+leaseName)...)
}

func (l lease) Close(ctx context.Context, _ ephemeral.CloseRequest, resp *ephemeral.CloseResponse) {
	resp.Diagnostics = failure(l.client.Call(ctx, http.MethodDelete, leaseName, nil, nil))
}

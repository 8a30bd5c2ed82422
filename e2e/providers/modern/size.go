package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

// sizeSource is a data source that looks up a thing's size.
type sizeSource struct{ client *things.Client }

func (sizeSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "modern_size"
}

func (sizeSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true},
		"size": schema.Int64Attribute{Computed: true},
	}
}

func (s sizeSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var answer thing
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &answer.Name)...)
	resp.Diagnostics.Append(failure(s.client.Call(ctx, http.MethodGet, answer.Name, nil, &answer))...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("size"), answer.Size)...)
}

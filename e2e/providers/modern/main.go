// Command modern is a terraform-plugin-framework provider (protocol 6) for the mock API.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

// version is set by the linker.
var version string

func main() {
	things.Start("modern", version)
	options := providerserver.ServeOpts{Address: "example.com/tfwitness/modern"}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return &modern{} }, options); err != nil {
		log.Fatal(err)
	}
}

// modern holds one configuration for the whole process, so aliases that share a process get mixed up.
type modern struct{ client things.Client }

func (*modern) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "modern", version
}

func (*modern) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"endpoint": schema.StringAttribute{Required: true},
		"token":    schema.StringAttribute{Required: true, Sensitive: true},
		"prefix":   schema.StringAttribute{Optional: true},
	}
}

func (m *modern) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Endpoint types.String `tfsdk:"endpoint"`
		Token    types.String `tfsdk:"token"`
		Prefix   types.String `tfsdk:"prefix"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	m.client = things.Client{Endpoint: config.Endpoint.ValueString(), Token: config.Token.ValueString(), Prefix: config.Prefix.ValueString()}
}

func (m *modern) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return thingResource{&m.client} }}
}

func (m *modern) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return sizeSource{&m.client} }}
}

func (m *modern) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{&m.client} }}
}

func (*modern) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return shout{} }}
}

func (*modern) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return countdown{} }}
}

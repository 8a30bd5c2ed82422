// Command legacy is a terraform-plugin-sdk/v2 provider (protocol 5) for the mock API.
package main

import (
	"context"
	"flag"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

// version is set by the linker.
var version string

func main() {
	things.Start("legacy", version)
	debug := flag.Bool("debug", false, "wait for an engine to reattach")
	flag.Parse()
	plugin.Serve(&plugin.ServeOpts{
		ProviderAddr:     "example.com/tfwitness/legacy",
		GRPCProviderFunc: func() tfprotov5.ProviderServer { return corrupting{schema.NewGRPCProviderServer(provider())} },
		Debug:            *debug,
	})
}

func provider() *schema.Provider {
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			// With the variable set, the schema says optional instead of required.
			"endpoint": {Type: schema.TypeString, Required: true, DefaultFunc: schema.EnvDefaultFunc("LEGACY_ENDPOINT", nil)},
			// Not marked sensitive, as in many real providers.
			"token":  {Type: schema.TypeString, Optional: true, DefaultFunc: schema.EnvDefaultFunc("LEGACY_TOKEN", nil)},
			"prefix": {Type: schema.TypeString, Optional: true},
			"quiet":  {Type: schema.TypeBool, Optional: true},
		},
		ResourcesMap: map[string]*schema.Resource{
			"legacy_thing":  thingResource(),
			"legacy_resize": resizeResource(),
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return &things.Client{
				Endpoint: d.Get("endpoint").(string),
				Token:    d.Get("token").(string),
				Prefix:   d.Get("prefix").(string),
				Quiet:    d.Get("quiet").(bool),
			}, diag.FromErr(things.HoldLock())
		},
	}
}

// Command provider is a small terraform-plugin-sdk/v2 provider for the demo's API.
// It loses a notifier's `tls = false`, and does not notice that the API drops a job's plugin.
package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/logging"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderAddr: "example.com/tfwitness/demo", ProviderFunc: provider})
}

func provider() *schema.Provider {
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"endpoint": {Type: schema.TypeString, Required: true},
		},
		ResourcesMap: map[string]*schema.Resource{
			"demo_notifier": notifiers.resource(),
			"demo_job":      jobs.resource(),
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return &client{
				endpoint: d.Get("endpoint").(string),
				http:     &http.Client{Transport: logging.NewLoggingHTTPTransport(http.DefaultTransport)},
			}, nil
		},
	}
}

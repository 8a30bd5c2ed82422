// Command nomad is a provider for a real Nomad server. It takes the settings that the published
// provider takes, and like it logs no exchange and drops the server's warnings.
package main

import (
	"context"

	"github.com/hashicorp/nomad/api"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderAddr: "example.com/tfwitness/nomad", ProviderFunc: provider})
}

func provider() *schema.Provider {
	fromEnv := func(name string) *schema.Schema {
		return &schema.Schema{Type: schema.TypeString, Optional: true, DefaultFunc: schema.EnvDefaultFunc(name, nil)}
	}
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"address":     {Type: schema.TypeString, Required: true, DefaultFunc: schema.EnvDefaultFunc("NOMAD_ADDR", nil)},
			"region":      fromEnv("NOMAD_REGION"),
			"secret_id":   fromEnv("NOMAD_TOKEN"),
			"ca_file":     fromEnv("NOMAD_CACERT"),
			"cert_file":   fromEnv("NOMAD_CLIENT_CERT"),
			"key_file":    fromEnv("NOMAD_CLIENT_KEY"),
			"ca_pem":      {Type: schema.TypeString, Optional: true, ConflictsWith: []string{"ca_file"}},
			"cert_pem":    {Type: schema.TypeString, Optional: true, ConflictsWith: []string{"cert_file"}},
			"key_pem":     {Type: schema.TypeString, Optional: true, ConflictsWith: []string{"key_file"}},
			"skip_verify": {Type: schema.TypeBool, Optional: true, DefaultFunc: schema.EnvDefaultFunc("NOMAD_SKIP_VERIFY", false)},
		},
		ResourcesMap:         map[string]*schema.Resource{"nomad_job": jobResource()},
		ConfigureContextFunc: configure,
	}
}

func configure(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
	text := func(name string) string { return d.Get(name).(string) }
	// The default configuration reads further variables, such as NOMAD_CAPATH and NOMAD_TLS_SERVER_NAME.
	config := api.DefaultConfig()
	config.Address, config.Region, config.SecretID = text("address"), text("region"), text("secret_id")
	tls := config.TLSConfig
	tls.CACert, tls.ClientCert, tls.ClientKey = text("ca_file"), text("cert_file"), text("key_file")
	tls.CACertPEM, tls.ClientCertPEM, tls.ClientKeyPEM = []byte(text("ca_pem")), []byte(text("cert_pem")), []byte(text("key_pem"))
	tls.Insecure = d.Get("skip_verify").(bool)
	client, err := api.NewClient(config)
	if err != nil {
		return nil, diag.FromErr(err)
	}
	return client.Jobs(), nil
}

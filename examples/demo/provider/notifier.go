package main

import (
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfwitness/tfwitness/examples/demo/api"
)

var notifiers = collection[api.Notifier]{
	path: "/v1/notifiers",
	schema: map[string]*schema.Schema{
		"name": {Type: schema.TypeString, Required: true, ForceNew: true},
		"smtp_config": {Type: schema.TypeList, Required: true, MaxItems: 1, Elem: &schema.Resource{
			Schema: map[string]*schema.Schema{
				"host": {Type: schema.TypeString, Required: true},
				"port": {Type: schema.TypeInt, Optional: true, Default: 25},
				"tls":  {Type: schema.TypeBool, Optional: true, Default: true},
			},
		}},
	},

	expand: func(d *schema.ResourceData) *api.Notifier {
		smtp := api.SMTP{Host: d.Get("smtp_config.0.host").(string), Port: d.Get("smtp_config.0.port").(int)}
		// The fault: GetOk takes false for "not set", so `tls = false` is never sent.
		if tls, set := d.GetOk("smtp_config.0.tls"); set {
			smtp.TLS = new(tls.(bool))
		}
		return &api.Notifier{Name: d.Get("name").(string), SMTP: smtp}
	},

	flatten: func(notifier *api.Notifier, d *schema.ResourceData) error {
		smtp := notifier.SMTP
		return d.Set("smtp_config", []block{{"host": smtp.Host, "port": smtp.Port, "tls": *smtp.TLS}})
	},
}

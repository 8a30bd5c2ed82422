package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

// resizeResource sets the size of a thing that another resource manages, as attachment resources do.
func resizeResource() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"thing": {Type: schema.TypeString, Required: true, ForceNew: true},
			"size":  {Type: schema.TypeInt, Required: true, ForceNew: true},
		},
		CreateContext: func(ctx context.Context, d *schema.ResourceData, client any) diag.Diagnostics {
			d.SetId(d.Get("thing").(string))
			return diag.FromErr(client.(*things.Client).Call(ctx, http.MethodPatch, d.Id(), object{"size": d.Get("size")}, nil))
		},
		ReadContext:   schema.NoopContext,
		DeleteContext: schema.NoopContext,
	}
}

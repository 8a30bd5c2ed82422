package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/nomad/api"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func jobResource() *schema.Resource {
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"jobspec": {Type: schema.TypeString, Required: true},
			"type":    {Type: schema.TypeString, Computed: true},
		},
		CustomizeDiff: planJob,
		CreateContext: registerJob,
		ReadContext:   readJob,
		UpdateContext: registerJob,
		DeleteContext: deregisterJob,
	}
}

func planJob(_ context.Context, d *schema.ResourceDiff, meta any) error {
	if !d.HasChange("jobspec") || !d.NewValueKnown("jobspec") {
		return nil
	}
	jobs := meta.(*api.Jobs)
	job, err := jobs.ParseHCL(d.Get("jobspec").(string), false)
	if err != nil {
		return err
	}
	_, _, err = jobs.Plan(job, false, nil)
	return err
}

func registerJob(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	jobs := meta.(*api.Jobs)
	job, err := jobs.ParseHCL(d.Get("jobspec").(string), false)
	if err != nil {
		return diag.FromErr(err)
	}
	if _, _, err := jobs.Register(job, nil); err != nil {
		return diag.FromErr(err)
	}
	d.SetId(*job.ID)
	return readJob(ctx, d, meta)
}

func readJob(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	job, _, err := meta.(*api.Jobs).Info(d.Id(), nil)
	if refusal, refused := errors.AsType[api.UnexpectedResponseError](err); refused && refusal.StatusCode() == http.StatusNotFound {
		d.SetId("")
		return nil
	}
	if err != nil {
		return diag.FromErr(err)
	}
	return diag.FromErr(d.Set("type", job.Type))
}

func deregisterJob(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, _, err := meta.(*api.Jobs).Deregister(d.Id(), true, nil)
	return diag.FromErr(err)
}

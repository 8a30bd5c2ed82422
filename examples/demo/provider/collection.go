package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// collection implements create, read, update and delete for a resource type whose objects the API stores by name
// under one URL path.
type collection[T any] struct {
	path    string
	schema  map[string]*schema.Schema
	expand  func(*schema.ResourceData) *T
	flatten func(*T, *schema.ResourceData) error
}

func (c collection[T]) resource() *schema.Resource {
	return &schema.Resource{
		Schema:        c.schema,
		CreateContext: c.write,
		ReadContext:   c.read,
		UpdateContext: c.write,
		DeleteContext: c.delete,
	}
}

func (c collection[T]) write(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	stored, err := call(ctx, meta.(*client), http.MethodPost, c.path, c.expand(d))
	if err != nil {
		return diag.FromErr(err)
	}
	d.SetId(d.Get("name").(string))
	return diag.FromErr(c.flatten(stored, d))
}

func (c collection[T]) read(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	stored, err := call[T](ctx, meta.(*client), http.MethodGet, c.path+"/"+d.Id(), nil)
	if errors.Is(err, errNotFound) {
		d.SetId("")
		return nil
	}
	if err != nil {
		return diag.FromErr(err)
	}
	return diag.FromErr(c.flatten(stored, d))
}

func (c collection[T]) delete(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	_, err := call[T](ctx, meta.(*client), http.MethodDelete, c.path+"/"+d.Id(), nil)
	return diag.FromErr(err)
}

// block is how the SDK passes one nested block.
type block = map[string]any

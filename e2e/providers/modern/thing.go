package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

// Read refuses to work without this private key, so a caller that loses private state is found out.
const privateKey = "known"

type thingResource struct{ client *things.Client }

func (thingResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "modern_thing"
}

func (r thingResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics = r.write(ctx, req.Config, &resp.State, resp.Identity)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, privateKey, []byte("true"))...)
}

func (r thingResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics = r.write(ctx, req.Config, &resp.State, resp.Identity)
}

// write saves what was configured, not what was answered. The engine would refuse any difference,
// so this is how a framework provider comes to lose values silently.
func (r thingResource) write(ctx context.Context, config tfsdk.Config, state *tfsdk.State, id *tfsdk.ResourceIdentity) diag.Diagnostics {
	var wanted, answer thing
	if diags := config.Get(ctx, &wanted); diags.HasError() {
		return diags
	}
	if err := r.client.Call(ctx, http.MethodPut, wanted.Name, wanted, &answer); err != nil {
		return failure(err)
	}
	wanted.Link = answer.Link
	return append(state.Set(ctx, wanted), id.Set(ctx, identity{wanted.Name})...)
}

func (r thingResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if known, _ := req.Private.GetKey(ctx, privateKey); known == nil {
		resp.Diagnostics = failure(errors.New("the private state is missing"))
		return
	}
	var name string
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("name"), &name)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, identity{name})...)
	var answer thing
	switch err := r.client.Call(ctx, http.MethodGet, name, nil, &answer); {
	case errors.Is(err, things.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case err != nil:
		resp.Diagnostics = failure(err)
	default:
		resp.Diagnostics.Append(resp.State.Set(ctx, answer)...)
	}
}

func (r thingResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var name string
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("name"), &name)...)
	resp.Diagnostics.Append(failure(r.client.Call(ctx, http.MethodDelete, name, nil, nil))...)
}

func (thingResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("name"), req, resp)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, privateKey, []byte("true"))...)
}

func failure(err error) diag.Diagnostics {
	if err == nil {
		return nil
	}
	return diag.Diagnostics{diag.NewErrorDiagnostic("The API call failed", err.Error())}
}

package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// thing is both the resource's state and the API's object.
type thing struct {
	Name       string            `tfsdk:"name" json:"name"`
	Zone       *string           `tfsdk:"zone" json:"zone,omitzero"`
	Size       *int64            `tfsdk:"size" json:"size,omitzero"`
	Enabled    *bool             `tfsdk:"enabled" json:"enabled,omitzero"`
	Note       *string           `tfsdk:"note" json:"note,omitzero"`
	Password   *string           `tfsdk:"password" json:"password,omitzero"`
	PasswordWO *string           `tfsdk:"password_wo" json:"password_wo,omitzero"`
	Ports      []int64           `tfsdk:"ports" json:"ports,omitzero"`
	Groups     []string          `tfsdk:"groups" json:"groups,omitzero"`
	Tags       map[string]string `tfsdk:"tags" json:"tags,omitzero"`
	Main       *rule             `tfsdk:"main" json:"main,omitzero"`
	Steps      []rule            `tfsdk:"steps" json:"steps,omitzero"`
	Rules      []rule            `tfsdk:"rules" json:"rules,omitzero"`
	Routes     map[string]rule   `tfsdk:"routes" json:"routes,omitzero"`
	Link       *string           `tfsdk:"link" json:"link,omitzero"`
}

type rule struct {
	Port   *int64  `tfsdk:"port" json:"port,omitzero"`
	Action *string `tfsdk:"action" json:"action,omitzero"`
	Key    *string `tfsdk:"key" json:"key,omitzero"`
}

type identity struct {
	Name string `tfsdk:"name"`
}

func (thingResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replaces := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	rule := schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"port":   schema.Int64Attribute{Optional: true},
		"action": schema.StringAttribute{Optional: true},
		"key":    schema.StringAttribute{Optional: true, Sensitive: true},
	}}
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":        schema.StringAttribute{Required: true, PlanModifiers: replaces},
		"zone":        schema.StringAttribute{Optional: true, PlanModifiers: replaces},
		"size":        schema.Int64Attribute{Optional: true},
		"enabled":     schema.BoolAttribute{Optional: true},
		"note":        schema.StringAttribute{Optional: true},
		"password":    schema.StringAttribute{Optional: true, Sensitive: true},
		"password_wo": schema.StringAttribute{Optional: true, WriteOnly: true},
		"ports":       schema.ListAttribute{Optional: true, ElementType: types.Int64Type},
		"groups":      schema.SetAttribute{Optional: true, ElementType: types.StringType},
		"tags":        schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"main":        schema.SingleNestedAttribute{Optional: true, Attributes: rule.Attributes},
		"steps":       schema.ListNestedAttribute{Optional: true, NestedObject: rule},
		"rules":       schema.SetNestedAttribute{Optional: true, NestedObject: rule},
		"routes":      schema.MapNestedAttribute{Optional: true, NestedObject: rule},
		// Unknown in every plan that changes anything, which must not be taken for a second fault.
		"link": schema.StringAttribute{Computed: true},
	}
}

func (thingResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true},
	}
}

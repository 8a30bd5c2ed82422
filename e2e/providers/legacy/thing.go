package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfwitness/tfwitness/e2e/providers/things"
)

type object = map[string]any

func thingResource() *schema.Resource {
	all := storedFields()
	maps.Copy(all, answeredFields())
	maps.Copy(all, localFields())
	resource := &schema.Resource{
		Schema:        all,
		CreateContext: writeThing,
		ReadContext:   readThing,
		UpdateContext: writeThing,
		DeleteContext: deleteThing,
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		Timeouts:      &schema.ResourceTimeout{Create: new(20 * time.Minute)},
	}
	// Some real providers show a sensitive argument in the clear while their debug log is on.
	all["note"].Sensitive = os.Getenv("LEGACY_HIDES_NOTE") != "" && os.Getenv("TF_LOG") == ""
	// Version 1 cannot read the state that version 2 writes.
	if strings.HasPrefix(version, "2.") {
		resource.SchemaVersion = 1
	}
	return resource
}

// writeThing takes its state from the write's answer, so every GET is a refresh or a verify.
func writeThing(ctx context.Context, d *schema.ResourceData, client any) diag.Diagnostics {
	request := object{}
	for name := range storedFields() {
		if !d.Get("omit").(*schema.Set).Contains(name) {
			request[name] = withoutSets(d.Get(name))
		}
	}
	request["document"] = normalise(d.Get("document").(string))
	if secret := d.GetRawConfig().GetAttr("password_wo"); !secret.IsNull() {
		request["password_wo"] = secret.AsString()
	}
	name := d.Get("name").(string)
	var answer object
	if err := client.(*things.Client).Call(ctx, http.MethodPut, name, request, &answer); err != nil {
		return diag.FromErr(err)
	}
	d.SetId(name)
	err := errors.Join(d.Set("written_by", version), d.Set("written_to", client.(*things.Client).Endpoint), store(d, answer))
	return append(diag.FromErr(err), diagnostics(answer)...)
}

// diagnostics passes on an answer's "shown" as a warning and its "failure" as an error.
func diagnostics(answer object) diag.Diagnostics {
	var diags diag.Diagnostics
	if text, found := answer["shown"].(string); found {
		diags = append(diags, diag.Diagnostic{Severity: diag.Warning, Summary: "The API warned", Detail: text})
	}
	if text, found := answer["failure"].(string); found {
		diags = append(diags, diag.Diagnostic{Severity: diag.Error, Summary: text})
	}
	return diags
}

func readThing(ctx context.Context, d *schema.ResourceData, client any) diag.Diagnostics {
	var answer object
	err := client.(*things.Client).Call(ctx, http.MethodGet, d.Id(), nil, &answer)
	if errors.Is(err, things.ErrNotFound) {
		d.SetId("")
		return nil
	}
	if err != nil {
		return diag.FromErr(err)
	}
	return diag.FromErr(store(d, answer))
}

func deleteThing(ctx context.Context, d *schema.ResourceData, client any) diag.Diagnostics {
	return diag.FromErr(client.(*things.Client).Call(ctx, http.MethodDelete, d.Id(), nil, nil))
}

func store(d *schema.ResourceData, answer object) error {
	for _, name := range d.Get("overlook").(*schema.Set).List() {
		delete(answer, name.(string))
	}
	var errs []error
	for _, group := range []fields{storedFields(), answeredFields()} {
		for name := range group {
			// A script can make the provider keep an argument as it was written, whatever the API says.
			if name != os.Getenv("LEGACY_NEVER_READS") {
				errs = append(errs, d.Set(name, answer[name]))
			}
		}
	}
	return errors.Join(errs...)
}

// withoutSets makes a value fit for JSON. Sets occur only at the top level.
func withoutSets(value any) any {
	if set, isSet := value.(*schema.Set); isSet {
		return set.List()
	}
	return value
}

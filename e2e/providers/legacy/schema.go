package main

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

type fields = map[string]*schema.Schema

func optional(kind schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true}
}

func collection(kind, element schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true, Elem: &schema.Schema{Type: element}}
}

func blocks(kind schema.ValueType, content fields) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true, Elem: &schema.Resource{Schema: content}}
}

// sticky makes the SDK plan to keep the old value when the argument is emptied or removed.
func sticky(field *schema.Schema) *schema.Schema {
	field.Computed = true
	return field
}

// storedFields go to the API and come back from it.
func storedFields() fields {
	return fields{
		"name":     {Type: schema.TypeString, Required: true, ForceNew: true},
		"zone":     {Type: schema.TypeString, Optional: true, ForceNew: true, ValidateFunc: crashWhenProvoked},
		"size":     optional(schema.TypeInt),
		"enabled":  optional(schema.TypeBool),
		"note":     optional(schema.TypeString),
		"password": {Type: schema.TypeString, Optional: true, Sensitive: true},
		"ports":    collection(schema.TypeList, schema.TypeInt),
		"groups":   collection(schema.TypeSet, schema.TypeString),
		"tags":     collection(schema.TypeMap, schema.TypeString),
		"rule":     blocks(schema.TypeSet, fields{"port": optional(schema.TypeInt), "action": optional(schema.TypeString)}),
		"step": blocks(schema.TypeList, fields{
			"run":    optional(schema.TypeString),
			"key":    {Type: schema.TypeString, Optional: true, Sensitive: true},
			"option": blocks(schema.TypeList, fields{"level": optional(schema.TypeInt)}),
		}),

		"account": sticky(optional(schema.TypeString)),
		"members": sticky(collection(schema.TypeList, schema.TypeString)),
		"limits":  sticky(blocks(schema.TypeList, fields{"cpu": optional(schema.TypeString)})),

		// These four are harmless noise in the engine's log, unless document holds a large number.
		"mode":     {Type: schema.TypeString, Optional: true, Default: "auto"},
		"colour":   {Type: schema.TypeString, Optional: true, DiffSuppressFunc: sameButForCase},
		"acl":      {Type: schema.TypeString, Optional: true, Deprecated: "Use groups instead."},
		"document": {Type: schema.TypeString, Optional: true, StateFunc: func(text any) string { return normalise(text.(string)) }},
	}
}

// answeredFields only come from the API.
func answeredFields() fields {
	return fields{
		"link": {Type: schema.TypeString, Computed: true},
		"blob": {Type: schema.TypeString, Computed: true},
	}
}

// localFields are not read from the API.
func localFields() fields {
	return fields{
		"password_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true},
		"written_by":  {Type: schema.TypeString, Computed: true},
		"written_to":  {Type: schema.TypeString, Computed: true},
		// The provider's own faults: fields to leave out of requests, and fields to miss in answers.
		"omit":     collection(schema.TypeSet, schema.TypeString),
		"overlook": collection(schema.TypeSet, schema.TypeString),
	}
}

func sameButForCase(_, before, after string, _ *schema.ResourceData) bool {
	return strings.EqualFold(before, after)
}

// normalise rewrites JSON through float64, which rounds a large number.
func normalise(text string) string {
	var document any
	if json.Unmarshal([]byte(text), &document) != nil {
		return text
	}
	normal, _ := json.Marshal(document)
	return string(normal)
}

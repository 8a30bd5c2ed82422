//go:build acceptance

package main

import (
	"os"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

// These are ordinary acceptance tests, as a provider's author writes them. The scripts in testdata/authors run them.

var testAccProtoV5ProviderFactories = map[string]func() (tfprotov5.ProviderServer, error){
	"legacy": func() (tfprotov5.ProviderServer, error) {
		built := provider()
		// The planted fault: an argument that is removed from the configuration keeps its old value.
		if name := os.Getenv("LEGACY_KEEPS_REMOVED"); name != "" {
			sticky(built.ResourcesMap["legacy_thing"].Schema[name])
		}
		return schema.NewGRPCProviderServer(built), nil
	},
}

func TestAccThing_removeNote(t *testing.T) {
	resource.Test(t, resource.TestCase{
		ProtoV5ProviderFactories: testAccProtoV5ProviderFactories,
		Steps: []resource.TestStep{
			{
				Config: "resource \"legacy_thing\" \"a\" {\n  name = \"noted\"\n  note = \"old\"\n}\n",
				Check:  resource.TestCheckResourceAttr("legacy_thing.a", "note", "old"),
			},
			{Config: `resource "legacy_thing" "a" { name = "noted" }`},
			{ResourceName: "legacy_thing.a", ImportState: true},
		},
	})
}

func TestAccThing_basic(t *testing.T) {
	resource.Test(t, resource.TestCase{
		ProtoV5ProviderFactories: testAccProtoV5ProviderFactories,
		Steps:                    []resource.TestStep{{Config: `resource "legacy_thing" "b" { name = "basic" }`}},
	})
}

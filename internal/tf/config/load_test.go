package config

import (
	"archive/zip"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

func folderWith(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadCleanly(t *testing.T, dialect Dialect, files map[string]string) *ModuleTree {
	t.Helper()
	tree, diags := LoadDir(folderWith(t, files), ".terraform", dialect)
	if diags != nil {
		t.Fatal(diags)
	}
	return tree
}

func wantSame[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachDialectReadsItsOwnFiles(t *testing.T) {
	files := map[string]string{
		"a.tf": "", "a.tofu": "", "a.tf.json": "{}", "b.tf.json": "{}", "b.tofu.json": "{}", ".hidden.tf": "", "c.tfvars": "", "d.tf~": "",
	}
	wantSame(t, []string{"a.tf", "a.tf.json", "b.tf.json"}, slices.Sorted(maps.Keys(loadCleanly(t, Terraform, files).Files)))
	wantSame(t, []string{"a.tf.json", "a.tofu", "b.tofu.json"}, slices.Sorted(maps.Keys(loadCleanly(t, OpenTofu, files).Files)))
}

func TestOverridesAreMerged(t *testing.T) {
	root := loadCleanly(t, Terraform, map[string]string{
		"main.tf": `
			variable "size" {
			  type    = string
			  default = "1"
			}
			resource "a_b" "c" {
			  kept     = 1
			  replaced = 1
			  rule {}
			  rule {}
			  lifecycle {
			    ignore_changes = ["tags.Name", rule[0]]
			  }
			}`,
		"a_override.tf": `
			variable "size" { type = number }
			resource "a_b" "c" {
			  count    = 2
			  replaced = 2
			  dynamic "rule" {}
			  lifecycle { create_before_destroy = true }
			}`,
	}).Root
	wantSame(t, true, root.Variables["size"].Default.RawEquals(cty.NumberIntVal(1)))
	resource := root.Resources["a_b.c"]
	content, diags := resource.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "kept", Required: true}, {Name: "replaced"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "rule"}, {Type: "dynamic", LabelNames: []string{"type"}}},
	})
	wantSame(t, 0, len(diags))
	wantSame(t, "main.tf a_override.tf", content.Attributes["kept"].Range.Filename+" "+content.Attributes["replaced"].Range.Filename)
	wantSame(t, []int{1, 2, 2}, []int{len(content.Blocks), len(resource.IgnoreChanges), len(resource.IgnoreChanges[0])})
	wantSame(t, true, resource.Count != nil)
}

func TestProvidersOfResources(t *testing.T) {
	root := loadCleanly(t, OpenTofu, map[string]string{"main.tf": `
		terraform {
		  required_providers {
		    mine = { source = "Acme/Thing", version = "~> 1.0", configuration_aliases = [mine.west] }
		  }
		}
		provider "mine" { version = "< 1.5" }
		resource "aws_vpc" "implied" {}
		data "other_x" "named" { provider = mine.west }
		resource "terraform_data" "built_in" {}
		block_of_the_future "x" {}`}).Root
	got := map[string]string{}
	for address, resource := range root.Resources {
		got[address] = resource.Provider
	}
	wantSame(t, map[string]string{
		"aws_vpc.implied":         "registry.opentofu.org/hashicorp/aws",
		"data.other_x.named":      "registry.opentofu.org/acme/thing",
		"terraform_data.built_in": BuiltInProvider,
	}, got)
	wantSame(t, []string{"~> 1.0", "< 1.5"}, root.Requirements["mine"].Constraints)
}

var nestedModules = map[string]string{
	"main.tf":                               `module "far" { source = "acme/far/aws" }`,
	".terraform/modules/modules.json":       `{"Modules":[{"Key":"far","Dir":".terraform/modules/far"}]}`,
	".terraform/modules/far/main.tf":        "\ufeffmodule \"near\" {\r\n  source = \"./near\"\r\n}\r\n",
	".terraform/modules/far/near/a.tf.json": "\ufeff" + `{"output": {"it": {"value": 1, "sensitive": true}}}`,
}

func wantNestedModules(t *testing.T, tree *ModuleTree) {
	t.Helper()
	near := slices.Collect(tree.Root.SelfAndDescendants())[2]
	wantSame(t, "far.near .terraform/modules/far/near/a.tf.json", near.Key+" "+near.Outputs["it"].DeclRange.Filename)
	wantSame(t, true, near.Outputs["it"].Sensitive)
}

func TestInstalledModules(t *testing.T) {
	wantNestedModules(t, loadCleanly(t, Terraform, nestedModules))
}

func TestSavedPlanSnapshot(t *testing.T) {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for name, text := range map[string]string{
		"modules.json":         `[{"Key":"","Dir":"."},{"Key":"far","Dir":".terraform/modules/far"},{"Key":"far.near","Dir":".terraform/modules/far/near"}]`,
		"m-/main.tf":           nestedModules["main.tf"],
		"m-far/main.tf":        nestedModules[".terraform/modules/far/main.tf"],
		"m-far.near/a.tf.json": nestedModules[".terraform/modules/far/near/a.tf.json"],
	} {
		member, _ := archive.Create("tfconfig/" + name)
		_, _ = member.Write([]byte(text))
	}
	_ = archive.Close()
	dir := folderWith(t, map[string]string{"saved": packed.String(), "encrypted": `{"encrypted_data": ""}`})
	tree, diags := LoadFromSavedPlan(filepath.Join(dir, "saved"), Terraform)
	wantSame(t, 0, len(diags))
	wantNestedModules(t, tree)
	_, diags = LoadFromSavedPlan(filepath.Join(dir, "encrypted"), Terraform)
	wantSame(t, "Cannot read saved plan", diags[0].Summary)
}

func TestBadSourceIsNamedAndTheRestIsKept(t *testing.T) {
	for want, source := range map[string]string{
		SummaryNotInstalled:                  `module "m" { source = "acme/far/aws" }`,
		"Module calls itself":                `module "m" { source = "./" }`,
		"Cannot read module":                 `module "m" { source = "./absent" }`,
		"Duplicate declaration":              `variable "fine" {}`,
		"Nesting is too deep":                "locals { a = " + strings.Repeat("[!", 1<<18) + " }",
		"Cannot read file":                   strings.Repeat(" ", MaxFileSize+1),
		"Unclosed configuration block":       `resource "a" "b" {`,
		"Invalid default value for variable": "variable \"v\" {\ntype = number\ndefault = \"x\"\n}",
	} {
		t.Run(want, func(t *testing.T) {
			tree, diags := LoadDir(folderWith(t, map[string]string{"a.tf": `variable "fine" {}`, "b.tf": source}), ".terraform", Terraform)
			if len(diags) == 0 || diags[0].Summary != want || tree.Root.Variables["fine"] == nil {
				t.Errorf("got %v and the variables %v", diags, tree.Root.Variables)
			}
		})
	}
}

func TestBracketsInCommentsAndStringsAreNoNesting(t *testing.T) {
	many := strings.Repeat("(-", 2*MaxNesting)
	root := loadCleanly(t, Terraform, map[string]string{"main.tf": "# " + many + "\nvariable \"v\" { description = \"" + many + "\" }"}).Root
	wantSame(t, many, root.Variables["v"].Description)
}

func FuzzLoad(f *testing.F) {
	f.Add("resource \"a\" \"b\" {\nprovider = \"a.b\"\nlifecycle { ignore_changes = [\"*\", a.b] }\n}", false)
	f.Add("variable \"v\" {\ntype = object({a = optional(list(any), [])})\ndefault = {}\n}", false)
	f.Add(`{"module": {"m": {"source": "x", "providers": {"a": "b.c"}}}, "terraform": {"required_providers": {"a": "1"}}}`, true)
	f.Fuzz(func(t *testing.T, source string, isJSON bool) {
		file, _ := ParseFileContent(map[bool]string{false: "a.tf", true: "a.tf.json"}[isJSON], []byte(source))
		decode := &moduleDecoder{module: newModule("", ".")}
		decode.decodeFiles([]hcl.Body{file.Body}, []hcl.Body{file.Body})
		for address, resource := range decode.module.Resources {
			if resource.Body == nil || resource.Address() != address {
				t.Errorf("%s is incomplete", address)
			}
		}
	})
}

func TestADynamicSourceIsDownloadedIfInitSaysSo(t *testing.T) {
	tree := loadCleanly(t, OpenTofu, map[string]string{
		"main.tf": "variable \"ref\" {}\nmodule \"far\" { source = \"git::https://example.com/m?ref=${var.ref}\" }\nmodule \"near\" { source = \"./${var.ref}\" }",
		".terraform/modules/modules.json": `{"Modules": [
			{"Key": "far", "Source": "git::https://example.com/m?ref=v1", "Dir": ".terraform/modules/far"},
			{"Key": "near", "Source": "./v1", "Dir": "v1"}]}`,
		".terraform/modules/far/main.tf": "",
		"v1/main.tf":                     "",
	})
	wantSame(t, []string{".terraform/modules/far"}, slices.Sorted(maps.Keys(tree.ModuleCallsByDownloadFolder())))
}

func TestTextIsTheSameUnderAnyLayout(t *testing.T) {
	tree := loadCleanly(t, OpenTofu, map[string]string{"main.tf": `locals {
		a = ["#1", { x = 1, y = 2 }]
		b = [ # first
		  "#1", /* second */
		  {
		    x = 1
		    y = 2
		  },
		]
		c = ["#2", { x = 1, y = 2 }]
	}`})
	text := func(name string) string { return tree.SourceWithoutFormatting(tree.Root.Locals[name].Expr.Range()) }
	wantSame(t, []bool{true, false}, []bool{text("a") == text("b"), text("a") == text("c")})
}

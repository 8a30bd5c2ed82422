package config

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// The two files declare the same blocks on the same lines.
var refactoringFiles = map[string]string{
	"main.tf": `
		moved {
		  from = a_b.old
		  to   = module.m.a_b.new
		}
		import {
		  for_each = var.ids
		  to       = a_b.c[each.key]
		  id       = each.value
		  provider = a.west
		}
		import {
		  to       = a_b.d
		  identity = { name = var.name }
		}
		removed {
		  from = a_b.kept
		  lifecycle { destroy = false }
		}
		removed {
		  from = module.gone
		  provisioner "local-exec" { when = destroy }
		}
		resource "a_b" "c" {
		  lifecycle { create_before_destroy = true }
		}
		resource "a_b" "d" {}`,
	"main.tf.json": `{
		"moved": {
		  "from": "a_b.old",
		  "to": "module.m.a_b.new"
		},
		"import": [{
		  "for_each": "${var.ids}",
		  "to": "a_b.c[each.key]",
		  "id": "${each.value}",
		  "provider": "a.west"
		}],
		"import": {
		  "to": "a_b.d",
		  "identity": {"name": "${var.name}"}
		},
		"removed": {
		  "from": "a_b.kept",
		  "lifecycle": {"destroy": false}
		},
		"removed": {
		  "from": "module.gone",
		  "provisioner": {"local-exec": {"when": "destroy"}}
		},
		"resource": {"a_b": {"c": {
		  "lifecycle": {"create_before_destroy": true}
		},
		"d": {}}}}`,
}

func firstReference(expr hcl.Expression) []string {
	return addrs.NamesBeforeFirstIndex(expr.Variables()[0])
}

func isTrue(t *testing.T, expr hcl.Expression) bool {
	t.Helper()
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return value.True()
}

func TestMovedImportAndRemovedBlocksAreKept(t *testing.T) {
	for name, text := range refactoringFiles {
		t.Run(name, func(t *testing.T) {
			root := loadCleanly(t, Terraform, map[string]string{name: text}).Root
			if len(root.Moved) != 1 || len(root.Imports) != 2 || len(root.Removed) != 2 {
				t.Fatalf("got %d moved, %d import and %d removed blocks", len(root.Moved), len(root.Imports), len(root.Removed))
			}
			moved := root.Moved[0]
			wantSame(t, []string{"a_b", "old"}, firstReference(moved.From))
			wantSame(t, []string{"module", "m", "a_b", "new"}, firstReference(moved.To))

			byID, byIdentity := root.Imports[0], root.Imports[1]
			wantSame(t, []string{"a_b", "c"}, firstReference(byID.To))
			wantSame(t, []string{"each", "key"}, firstReference(byID.To.(*hclsyntax.IndexExpr).Key))
			wantSame(t, []string{"each", "value"}, firstReference(byID.ID))
			wantSame(t, []string{"var", "ids"}, firstReference(byID.ForEach))
			wantSame(t, "a.west", byID.ProviderConfig)
			wantSame(t, []string{"var", "name"}, firstReference(byIdentity.Identity))
			wantSame(t, nil, byIdentity.ID)
			wantSame(t, "", byIdentity.ProviderConfig)

			kept, gone := root.Removed[0], root.Removed[1]
			wantSame(t, []string{"a_b", "kept"}, firstReference(kept.From))
			wantSame(t, false, isTrue(t, kept.Destroy))
			wantSame(t, []string{"module", "gone"}, firstReference(gone.From))
			wantSame(t, nil, gone.Destroy)
			wantSame(t, "local-exec", gone.Provisioners[0].Type)

			for line, at := range map[int]hcl.Range{2: moved.DeclRange, 6: byID.DeclRange, 16: kept.DeclRange} {
				wantSame(t, name, at.Filename)
				wantSame(t, line, at.Start.Line)
			}
		})
	}
}

func TestCreateBeforeDestroyIsKeptAndCanBeOverridden(t *testing.T) {
	for name, text := range refactoringFiles {
		t.Run(name, func(t *testing.T) {
			load := func(override string) *Module {
				return loadCleanly(t, Terraform, map[string]string{
					name:               text,
					"override.tf.json": `{"resource": {"a_b": {"c": {"lifecycle": {` + override + `}}}}}`,
				}).Root
			}
			root := load(`"prevent_destroy": true`)
			wantSame(t, true, isTrue(t, root.Resources["a_b.c"].CreateBeforeDestroy))
			wantSame(t, nil, root.Resources["a_b.d"].CreateBeforeDestroy)
			wantSame(t, false, isTrue(t, load(`"create_before_destroy": false`).Resources["a_b.c"].CreateBeforeDestroy))
		})
	}
}

func TestAMissingAddressIsNil(t *testing.T) {
	root := loadCleanly(t, Terraform, map[string]string{"main.tf": "moved {}\nimport {}\nremoved {}\n"}).Root
	wantSame(t, make([]hcl.Expression, 4), []hcl.Expression{root.Moved[0].From, root.Moved[0].To, root.Imports[0].To, root.Removed[0].From})
}

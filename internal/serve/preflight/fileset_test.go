package preflight

import (
	"path/filepath"
	"testing"
)

func TestFilesetMatches(t *testing.T) {
	tests := map[string]bool{
		`fileset(path.module, "**/*.json")`:             true,
		`fileset(".", "*/*")`:                           true,
		`fileset(var.folder, "*.yaml")`:                 true,
		`fileset(path.module, "*.json")`:                false,
		`fileset(path.module, "**/*.yaml")`:             false,
		`fileset("${path.module}/policies", "**")`:      false,
		`fileset("${path.module}/env/${var.env}", "*")`: false,
		`"no such call"`:                                false,
	}
	for expression, want := range tests {
		setup := provisionerSetup(t, "plan", "command = "+expression)
		if got := setup.FilesetFunctionMayMatchAnyOf(filepath.Join(setup.Invocation.Root, "history", "a.json")); got != want {
			t.Errorf("%s: got %v", expression, got)
		}
		if setup.FilesetFunctionMayMatchAnyOf(filepath.Join(setup.Invocation.Root, "..", "history", "a.json")) {
			t.Errorf("%s: it matches a file outside the root module", expression)
		}
	}
}

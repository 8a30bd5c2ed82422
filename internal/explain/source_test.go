package explain_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tfwitness/tfwitness/internal/explain"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

func TestLocate(t *testing.T) {
	const source = `resource "a_b" "c" {
  tags = { k = 1 }
  rule {}
  rule {
    on = true
  }
  dynamic "rule" {
    for_each = []
    content {}
  }
}
`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	tree, _ := config.LoadDir(dir, ".terraform", config.OpenTofu)
	for at, want := range map[[2]string]int{
		{`a_b.c["x"]`, "tags[...]"}: 2, {"a_b.c", `tags["k"]`}: 2, {"a_b.c", "rule"}: 3, {"a_b.c", "rule[0].on"}: 3,
		{"a_b.c", "rule[1].on"}: 5, {"a_b.c", "rule[2].on"}: 7, {"a_b.c", "other"}: 1, {"a_b.c", ""}: 1,
		{"a_b.d", "tags"}: 0, {"module.m.a_b.c", "tags"}: 0, {"", ""}: 0,
	} {
		findings := []finding.Finding{{Address: at[0], Path: at[1]}}
		if explain.SetSourceLocations(findings, tree); findings[0].Line != want {
			t.Errorf("%s is at line %d, want %d", at, findings[0].Line, want)
		}
	}
}

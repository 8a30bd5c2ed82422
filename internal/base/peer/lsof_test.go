//go:build linux || darwin

package peer

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestRunLsofUndoesItsEscapes(t *testing.T) {
	program := filepath.Join(t.TempDir(), "lsof")
	// These are lines that lsof prints in the C locale.
	script := "#!/bin/sh\n/bin/cat <<'END'\np42\n" + `n/home/j\xc3\xbcrgen/a "b"` + "\n" + `n/a\\b\tc` + "\nn/plain\nEND\n"
	if err := os.WriteFile(program, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	want := []string{`/home/jürgen/a "b"`, "/a\\b\tc", "/plain"}
	if got := runLsofAndReadField(program, "n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

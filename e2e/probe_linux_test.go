package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestProbe(t *testing.T)     { runScripts(t, "probe", lab.Tofu, lab.Terraform) }
func TestProbeReal(t *testing.T) { runScripts(t, "probe-real") }

func init() {
	commands["hcl-of"] = cmdHCLOf
}

// cmdHCLOf writes the first configuration of a bug report into a file.
func cmdHCLOf(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "hcl-of REPORT FILE")
	_, rest, found := strings.Cut(ts.ReadFile(args[0]), "```hcl\n")
	source, _, closed := strings.Cut(rest, "```")
	if !found || !closed {
		ts.Fatalf("%s holds no configuration", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(source), 0o644))
}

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
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(firstCodeBlock(ts, args[0], "hcl")), 0o644))
}

func firstCodeBlock(ts *testscript.TestScript, markdownFile, language string) string {
	_, rest, found := strings.Cut(ts.ReadFile(markdownFile), "```"+language+"\n")
	source, _, closed := strings.Cut(rest, "```")
	if !found || !closed {
		ts.Fatalf("%s holds no %s code", markdownFile, language)
	}
	return source
}

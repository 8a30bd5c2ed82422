package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestCommandLine(t *testing.T) { runScripts(t, "cli") }
func TestPipelines(t *testing.T)   { runScripts(t, "pipelines") }
func TestExplain(t *testing.T) {
	runScripts(t, "explain", lab.Terraform012, lab.Terraform, lab.Tofu)
}

func init() {
	commands["go-environment"] = cmdGoEnvironment
	commands["terraform-exec"] = cmdTerraformExec
}

// cmdGoEnvironment lets a script, which has a home of its own, use the caches of the Go that runs the tests.
func cmdGoEnvironment(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "go-environment")
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOHOSTOS", "GOHOSTARCH"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	ts.Check(err)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		ts.Setenv(names[i], value)
	}
}

// cmdTerraformExec drives tfwitness as a program built on terraform-exec would, and prints what it learns.
func cmdTerraformExec(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "terraform-exec")
	tfwitness, err := lab.Tfwitness()
	ts.Check(err)
	tf, err := tfexec.NewTerraform(ts.MkAbs("."), tfwitness)
	ts.Check(err)
	env := map[string]string{}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "TF_CLI_CONFIG_FILE", "TFWITNESS_ENGINE", "TFWITNESS_REPORT"} {
		env[name] = ts.Getenv(name)
	}
	ts.Check(tf.SetEnv(env))
	tf.SetStderr(ts.Stderr())

	ctx, endpoint := context.Background(), tfexec.Var("endpoint="+ts.Getenv("TF_VAR_endpoint"))
	version, _, err := tf.Version(ctx, true)
	ts.Check(err)
	ts.Check(tf.Init(ctx))
	validated, err := tf.Validate(ctx)
	ts.Check(err)
	changes, err := tf.Plan(ctx, endpoint, tfexec.Out("saved.plan"))
	ts.Check(err)
	plan, err := tf.ShowPlanFile(ctx, "saved.plan")
	ts.Check(err)
	ts.Check(tf.Apply(ctx, tfexec.DirOrPlan("saved.plan")))
	state, err := tf.Show(ctx)
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "version %s, valid %v, changes %v, planned %d, in state %d\n",
		version, validated.Valid, changes, len(plan.ResourceChanges), len(state.Values.RootModule.Resources))
}

// Command demo applies main.tf through tfwitness, edits it, has the next plan explained, and has it fixed. It works in
// a temporary folder, against an API on loopback.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/lab"
)

//go:embed main.tf
var configuration []byte

func main() {
	log.SetFlags(0)
	if err := demo(); err != nil {
		log.Fatal("demo: ", err)
	}
}

func demo() error {
	engine, err := lab.DefaultTerraformOrTofuPath()
	if err != nil {
		return err
	}
	tfwitness, err := lab.Tfwitness()
	if err != nil {
		return err
	}
	if _, err := lab.InstallProviderIntoMirror("demo"); err != nil {
		return err
	}
	labEnv, err := lab.TerraformEnvForProviderMirror()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tfwitness-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), configuration, 0o644); err != nil {
		return err
	}
	server := lab.StartDemoProviderAPI()
	defer server.Stop()

	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(tfwitness, args...)
		cmd.Dir = dir
		cmd.Env = slices.Concat(
			os.Environ(),
			labEnv,
			server.EndpointAndTokenEnvVars(),
			[]string{"TFWITNESS_ENGINE=" + engine, "XDG_STATE_HOME=" + filepath.Join(dir, ".state")},
		)
		return cmd
	}
	if output, err := command("init").CombinedOutput(); err != nil {
		return fmt.Errorf("init: %w\n%s", err, output)
	}
	show := func(args ...string) error {
		fmt.Println("\n$ tfwitness", strings.Join(args, " "))
		shown := command(args...)
		shown.Stdout = os.Stdout
		shown.Stderr = os.Stderr
		return shown.Run()
	}
	if err := show("apply", "-auto-approve"); err != nil {
		return err
	}
	// The second part shows a plan with changes that nobody meant, which `fix` then takes out.
	source := string(configuration)
	editSource := func(what string, edits ...string) error {
		fmt.Println("\n# The demo now edits main.tf:", what)
		source = strings.NewReplacer(edits...).Replace(source)
		return os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644)
	}
	const pluginBlock = "\n    step_plugin {\n      type = \"log-filter\"\n    }\n"
	if err := editSource("it gives up the two lost values, and moves to another mail server.", "tls  = false", "tls  = true", pluginBlock, "", "smtp.example", "Mail.example"); err != nil {
		return err
	}
	if output, err := command("apply", "-auto-approve").CombinedOutput(); err != nil {
		return fmt.Errorf("apply: %w\n%s", err, output)
	}
	fmt.Println("# It has applied that edit.")
	if err := editSource("it renames the block of the job.", `"demo_job" "backup"`, `"demo_job" "nightly"`); err != nil {
		return err
	}
	for _, name := range []string{"why", "fix", "plan"} {
		if err := show(name); err != nil {
			return err
		}
	}
	return nil
}

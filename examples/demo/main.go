// Command demo applies main.tf through tfwitness, edits it, and has the next plan explained. It works in a temporary
// folder, against an API on loopback.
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
			[]string{"TFWITNESS_ENGINE=" + engine, "TFWITNESS_HISTORY_DIR=" + filepath.Join(dir, ".history")},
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
	fmt.Println("\n# The demo now edits main.tf: it changes the mail server's host, and renames the block of the job.")
	edits := strings.NewReplacer(`"smtp.example.com"`, `"mail.example.com"`, `"demo_job" "backup"`, `"demo_job" "nightly"`)
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(edits.Replace(string(configuration))), 0o644); err != nil {
		return err
	}
	return show("why")
}

// Command demo applies main.tf through tfwitness, in a temporary folder and against an API on loopback.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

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
	engine, err := lab.DefaultEngine()
	if err != nil {
		return err
	}
	tfwitness, err := lab.Tfwitness()
	if err != nil {
		return err
	}
	if _, err := lab.Provider("demo"); err != nil {
		return err
	}
	labEnv, err := lab.Env()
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
	server := lab.StartDemo()
	defer server.Stop()

	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(tfwitness, args...)
		cmd.Dir = dir
		cmd.Env = slices.Concat(os.Environ(), labEnv, server.Env(), []string{"TFWITNESS_ENGINE=" + engine})
		return cmd
	}
	if output, err := command("init").CombinedOutput(); err != nil {
		return fmt.Errorf("init: %w\n%s", err, output)
	}
	fmt.Println("$ tfwitness apply -auto-approve")
	apply := command("apply", "-auto-approve")
	apply.Stdout, apply.Stderr = os.Stdout, os.Stderr
	return apply.Run()
}

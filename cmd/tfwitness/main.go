// Command tfwitness runs Terraform or OpenTofu and reports the values that did not take effect.
package main

import (
	"os"

	"github.com/tfwitness/tfwitness/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args, os.Stdin, os.Stdout, os.Stderr))
}

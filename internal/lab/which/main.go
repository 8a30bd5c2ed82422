// The "which" command installs one of the pinned programs that the tests use, such as tofu or vault, and prints the
// path of its executable. It is meant for shell scripts.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: which PROGRAM")
	}
	path, err := lab.InstallableProgram(os.Args[1]).InstallAndReturnPath()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

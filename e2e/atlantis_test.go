package e2e

import (
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

func init() { commands["atlantis"] = cmdAtlantis }

// cmdAtlantis runs the run steps of one stage of the Atlantis recipe, as Atlantis would for a comment with these arguments.
func cmdAtlantis(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) >= 1, "atlantis plan|apply [COMMENT-ARG...]")
	var recipe struct {
		Workflows map[string]map[string]struct{ Steps []any }
	}
	text := ts.ReadFile(filepath.Join(ts.Getenv("ROOT"), "docs", "recipes", "atlantis-repos.yaml"))
	ts.Check(yaml.Unmarshal([]byte(text), &recipe))

	var escaped []string
	for _, argument := range args[1:] {
		escaped = append(escaped, `\`+strings.Join(strings.Split(argument, ""), `\`))
	}
	ts.Setenv("COMMENT_ARGS", strings.Join(escaped, ","))

	var err error
	for _, step := range recipe.Workflows["tfwitness"][args[0]].Steps {
		keys, _ := step.(map[string]any)
		if script, isRun := keys["run"].(string); isRun && err == nil {
			err = ts.Exec("sh", "-c", script)
		}
	}
	if failed := err != nil; failed != neg {
		ts.Fatalf("the steps ended with the error %v", err)
	}
}

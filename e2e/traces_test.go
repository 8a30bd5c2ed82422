package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["await"] = cmdAwait
	commands["no-process-left"] = cmdNoProcessLeft
	commands["nothing-left"] = cmdNothingLeft
	commands["nowhere"] = cmdNowhere
}

// patience bounds every wait, so that a hang fails its own script. No test passes by it.
const patience = 2 * time.Minute

func eventually(ts *testscript.TestScript, what string, condition func() bool) {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// cmdAwait waits until a file matches a pattern.
func cmdAwait(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "await PATTERN FILE")
	pattern, err := regexp.Compile(args[0])
	ts.Check(err)
	eventually(ts, args[0]+" in "+args[1], func() bool { return pattern.MatchString(readIfPresent(ts, ts.MkAbs(args[1]))) })
}

// cmdNoProcessLeft waits until no process works in the script's folder. It needs a /proc to see any.
func cmdNoProcessLeft(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "no-process-left")
	work := ts.Getenv("WORK") + "/"
	eventually(ts, "every process to end", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			dir, _ := os.Readlink(link)
			if strings.HasPrefix(dir+"/", work) && !strings.HasPrefix(dir, work+".servers") {
				return false
			}
		}
		return true
	})
}

// cmdNothingLeft also asserts that $TMPDIR, where sockets go, is empty.
func cmdNothingLeft(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "nothing-left")
	cmdNoProcessLeft(ts, false, nil)
	ts.Check(filepath.WalkDir(ts.Getenv("TMPDIR"), func(path string, _ fs.DirEntry, err error) error {
		if path != ts.Getenv("TMPDIR") {
			ts.Fatalf("%s was left behind", path)
		}
		return err
	}))
}

// cmdNowhere asserts that a pattern is in neither the name nor the content of any file at or
// under the given paths.
func cmdNowhere(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 2, "nowhere PATTERN PATH...")
	pattern, err := regexp.Compile(args[0])
	ts.Check(err)
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			text := entry.Name()
			if entry.Type().IsRegular() {
				text += "\n" + ts.ReadFile(path)
			}
			if at := pattern.FindStringIndex(text); at != nil {
				ts.Fatalf("%s holds %q", path, text[max(0, at[0]-200):min(len(text), at[1]+200)])
			}
			return nil
		}))
	}
}

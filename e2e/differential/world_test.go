package differential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// patience bounds each command, so that a hang fails its own seed. No test passes by it.
const patience = 3 * time.Minute

// world is one setup's API and folders. Both runs use the same paths, one after the other.
type world struct {
	t *testing.T
	setup
	api              *api
	url              string
	top, ours, aside string
	tfwitness        string
	env              []string
}

// outcome is what a run leaves behind, without what differs between two bare runs.
type outcome struct {
	Statuses []int
	Stdout   []string
	Writes   []string
	Reads    []string
	Files    map[string]string
	// Log counts what the user's log holds.
	Log map[string]int
}

type result struct {
	outcome
	stderr string
	// ours holds all that tfwitness wrote, by name.
	ours map[string]string
}

func newWorld(t *testing.T, s setup) *world {
	engine, labEnv := need(t, s.engine.InstallAndReturnPath), need(t, lab.TerraformEnvForProviderMirror)
	need(t, func() (string, error) { return lab.InstallProviderIntoMirror("legacy") })
	// A socket's path may have about 100 bytes, which the test's own folder can exceed.
	base, err := os.MkdirTemp("", "diff")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	w := &world{
		t: t, setup: s, api: &api{echo: echoes[s.echo]}, tfwitness: need(t, lab.Tfwitness),
		top: filepath.Join(base, "top"), ours: filepath.Join(base, "ours"), aside: filepath.Join(base, "aside"),
	}
	server := httptest.NewServer(w.api)
	t.Cleanup(server.Close)
	w.url = server.URL
	w.env = append(labEnv,
		"PATH="+strings.Join([]string{filepath.Join(w.aside, "bin"), filepath.Dir(engine), os.Getenv("PATH")}, ":"),
		"HOME="+filepath.Join(w.ours, "home"), "TMPDIR="+filepath.Join(w.ours, "tmp"), "LEGACY_TOKEN=production-account",
		"TOP="+w.top, "REAL="+engine, "ENGINE="+filepath.Base(engine), "SECRET="+secret, "TF_CLI_ARGS=-no-color",
		"TFWITNESS_SETTLE_TIME=0s",
	)
	return w
}

func (w *world) write(path, content string) {
	check(w.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

func (w *world) lay() {
	w.api.reset()
	for _, dir := range []string{w.top, w.ours, w.aside} {
		check(w.t, os.RemoveAll(dir))
	}
	check(w.t, errors.Join(os.MkdirAll(filepath.Join(w.ours, "home"), 0o755), os.Mkdir(filepath.Join(w.ours, "tmp"), 0o755)))
	for name, content := range w.files(w.url) {
		w.write(filepath.Join(w.top, name), content)
	}
	for name, target := range links {
		check(w.t, os.Symlink(target, filepath.Join(w.top, name)))
	}
	w.write(filepath.Join(w.aside, "engines.log"), "")
	if w.wrapper.script != "" {
		w.write(filepath.Join(w.aside, "bin", string(w.engine)), "#!/bin/sh\n"+w.wrapper.script+"\n")
	}
}

// shell runs commands as a user would type them.
func (w *world) shell(dir string, commands ...string) (status int, stdout, stderr string) {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-c", "cd "+dir+"\n"+strings.Join(commands, "\n"))
	var out, errOut bytes.Buffer
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = w.top, w.env, &out, &errOut, time.Second
	if err := command.Run(); ctx.Err() != nil || command.ProcessState == nil {
		w.t.Fatalf("%s: %v\n%s", commands, err, errOut.String())
	}
	return command.ProcessState.ExitCode(), out.String(), errOut.String()
}

func (w *world) run(watched bool) result {
	w.lay()
	_, _, stderr := w.shell("stacks/app", "$ENGINE init", "$ENGINE workspace new blue", "$ENGINE workspace select default", w.workspace)
	r := result{stderr: stderr}
	steps := []string{"apply -auto-approve VARIABLE", "plan -detailed-exitcode VARIABLE"}
	if w.savedPlan {
		steps = []string{"plan -out=saved VARIABLE", "apply saved"}
	}
	if w.variable.name != "named pipe" && w.variable.name != "inherited pipe" {
		// Terraform reads the variable files of a test more than once, which a pipe does not allow.
		steps = slices.Insert(steps, 0, "test VARIABLE")
	}
	for i, step := range steps {
		name, _, _ := strings.Cut(step, " ")
		program, reports := "$ENGINE", filepath.Join(w.ours, name)
		if watched {
			program = fmt.Sprintf(
				"%s --engine $ENGINE %s --report %[3]s.json --report %[3]s.md --report %[3]s.sarif --bug-reports %[3]s",
				w.tfwitness,
				w.options,
				reports,
			)
		}
		if w.place.chdir != "" {
			program += " -chdir=" + w.place.chdir
		}
		// An engine logs its command line here, whoever starts it.
		commands := []string{fmt.Sprintf("export COMMAND=%s STEP=%d TF_TEMP_LOG_PATH=%s/engines.log", name, i, w.aside)}
		if strings.HasPrefix(w.workspace, "export") {
			commands = append(commands, w.workspace)
		}
		if w.log != "" {
			commands = append(commands, "export TF_LOG_PATH=user.log "+w.log)
		}
		if strings.Contains(step, "VARIABLE") {
			commands = append(commands, w.variable.before)
		}
		// A pipe that nobody has read would keep its writer waiting.
		commands = append(commands, program+" "+strings.Replace(step, "VARIABLE", w.variable.options, 1), "s=$?; kill $(jobs -p) 2>/dev/null; exit $s")
		status, stdout, stderr := w.shell(w.place.dir, commands...)
		r.Statuses, r.stderr = append(r.Statuses, status), r.stderr+stderr
		r.Stdout = append(r.Stdout, slices.Sorted(strings.Lines(chance.ReplaceAllString(stdout, "")))...)
	}
	r.Writes, r.Reads = w.api.writes, slices.Sorted(maps.Keys(w.api.reads))
	if w.savedPlan {
		// Only a watched run reads after the write, as no later plan does.
		r.Reads = nil
	}
	r.Files, r.Log = w.readTop()
	r.ours = w.readFiles(w.ours)
	r.ours["standard error"], r.ours["command lines"] = r.stderr, w.ownCommandLines()
	return r
}

// chance matches what differs between two runs of the bare engine.
var chance = regexp.MustCompile(`(?m)after \w+s\b|^.*Still \w+ing\.\.\..*\n|"lineage": ?"[^"]*"|"serial": ?\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// readFiles returns each file's mode and content, by its path below dir.
func (w *world) readFiles(dir string) map[string]string {
	files := map[string]string{}
	check(w.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		var content []byte
		if err == nil && info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		if err == nil {
			files[strings.TrimPrefix(path, dir+"/")] = info.Mode().String() + " " + string(content)
		}
		return err
	}))
	return files
}

func (w *world) readTop() (files map[string]string, log map[string]int) {
	files, log = w.readFiles(w.top), map[string]int{}
	for name, content := range files {
		mode, _, _ := strings.Cut(content, " ")
		switch filepath.Base(name) {
		case "user.log":
			for _, entry := range []string{"MARKER", "-account", "Sending HTTP Request", "Received HTTP Response", "Calling downstream"} {
				log[entry] += strings.Count(content, entry)
			}
			// A watched run needs fewer calls to validate and to learn the schemas.
			log["Calling downstream"] = min(1, log["Calling downstream"])
			files[name] = mode
		case "saved", "modules.json":
			// One holds the time, and the other lists modules in any order.
			files[name] = mode
		default:
			files[name] = chance.ReplaceAllString(content, "")
		}
	}
	return files, log
}

// ownCommandLines returns the command lines of the engines that the user did not ask for.
func (w *world) ownCommandLines() string {
	log, err := os.ReadFile(filepath.Join(w.aside, "engines.log"))
	check(w.t, err)
	lines := regexp.MustCompile(`CLI args: .*`).FindAllString(string(log), -1)
	return strings.Join(slices.DeleteFunc(lines, regexp.MustCompile(`"(plan|apply|test)"`).MatchString), "\n")
}

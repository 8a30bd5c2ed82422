package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	samplePeriod = 100 * time.Millisecond
	// ticksPerSecond is the unit of the times in /proc, on every Linux that Go runs on.
	ticksPerSecond = 100
)

// usage is the time and memory that one command used, with its output.
type usage struct {
	seconds float64
	// treeCPU is the processor time of the process, and of all that it started and waited for.
	treeCPU float64
	// treeMB is the peak memory of the process and its descendants together, as proportional set size (PSS).
	treeMB float64
	// ownMB and ownCPU are the peak resident size and the processor time of the first process alone.
	ownMB, ownCPU float64
	output        string
}

// numberBefore returns the number, such as 1,200, that the output has before a text, or 0 if it has none.
func (u usage) numberBefore(text string) float64 {
	match := regexp.MustCompile(`([\d,]+) ` + regexp.QuoteMeta(text)).FindStringSubmatch(u.output)
	if match == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
	return number
}

// sampler reads a running process's memory or processor time from /proc, and updates u.
type sampler func(u *usage, pid int)

// measure runs a command and returns its time and output. If sample is not nil, it is called regularly while the
// command runs.
func measure(command *exec.Cmd, sample sampler) (usage, error) {
	var u usage
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	start := time.Now()
	if err := command.Start(); err != nil {
		return u, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	var ticks <-chan time.Time
	if sample != nil {
		ticks = time.Tick(samplePeriod)
	}
	for {
		select {
		case <-ticks:
			sample(&u, command.Process.Pid)
		case err := <-done:
			u.seconds, u.output = time.Since(start).Seconds(), output.String()
			u.treeCPU = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
			if err != nil {
				err = fmt.Errorf("%s: %w\n%s", command, err, u.output[max(0, len(u.output)-2000):])
			}
			return u, err
		}
	}
}

// sampleTree records the memory of a process and all its descendants. Reading that slows a large process down, so
// the run's time is not meaningful.
func sampleTree(u *usage, pid int) {
	tree := 0.0
	for _, member := range descendants(pid) {
		tree += megabytes(member, "smaps_rollup", "Pss:")
	}
	u.treeMB = max(u.treeMB, tree)
}

// sampleOwn records the peak memory and processor time of one process, without its children. It is cheap enough
// not to affect the run's time.
func sampleOwn(u *usage, pid int) {
	u.ownMB = max(u.ownMB, megabytes(pid, "status", "VmHWM:"))
	const userColumn, systemColumn = 11, 12
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if columns := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(columns) > systemColumn {
		user, _ := strconv.ParseFloat(columns[userColumn], 64)
		system, _ := strconv.ParseFloat(columns[systemColumn], 64)
		u.ownCPU = max(u.ownCPU, (user+system)/ticksPerSecond)
	}
}

func descendants(pid int) []int {
	all := []int{pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(word)
			all = append(all, descendants(child)...)
		}
	}
	return all
}

func megabytes(pid int, file, label string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(text), "\n"+label)
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kilobytes, _ := strconv.ParseFloat(number, 64)
	return kilobytes * 1024 / 1e6
}

// row is one line of the benchmark table. watched runs the work with tfwitness and bare without it, and each
// returns one measurement.
type row struct {
	name, unit    string
	pairs         int
	watched, bare func() (float64, error)
	// difference asks for watched minus bare, instead of their ratio.
	difference bool
}

// measureAndPrint measures both variants several times and prints the table row. It alternates which goes first,
// so that a drift in the machine's speed favours neither.
func (r row) measureAndPrint() error {
	var figures [2][]float64
	sides := [2]func() (float64, error){r.watched, r.bare}
	for pair := range r.pairs {
		for _, side := range []int{pair % 2, 1 - pair%2} {
			figure, err := sides[side]()
			if err != nil {
				return err
			}
			figures[side] = append(figures[side], figure)
		}
	}
	r.printFigures(figures)
	return nil
}

// printFigures prints the table row for paired measurements: figures[0] with tfwitness, and figures[1] without.
func (r row) printFigures(figures [2][]float64) {
	var results []float64
	for pair := range figures[0] {
		if r.difference {
			results = append(results, figures[0][pair]-figures[1][pair])
		} else {
			results = append(results, figures[0][pair]/figures[1][pair])
		}
	}
	format := "%.2f"
	if r.difference {
		format = "%+.1f " + r.unit
	}
	fmt.Printf("| %s | %.4g %s | %.4g %s | "+format+" | "+format+" to "+format+" |\n",
		r.name, median(figures[0]), r.unit, median(figures[1]), r.unit, median(results), slices.Min(results), slices.Max(results))
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// whyGrowth measures how the cost of `why` grows with ten times as many changes, for four ways of writing a large
// configuration.
func (b *bench) whyGrowth() error {
	fmt.Println("\n| Changes that `why` explains | Large | Small | Ratio | Range |\n|---|---|---|---|---|")
	for _, shape := range []struct {
		name    string
		small   int
		project func(count int) (project, error)
	}{
		{"Replaced, in blocks of 100", 2000, b.newWithReplacements},
		{"New, in a block each", 2000, b.newInBlocks},
		{"New passwords, in modules of 100", 2000, b.newInModules},
		{"New, in a module call each with a sensitive argument", 1000, b.newInCalls},
	} {
		if err := b.measureGrowth(shape.name, shape.small, shape.project); err != nil {
			return err
		}
	}
	return nil
}

// measureGrowth prints the rows that compare `why` on a small number of changes and on ten times as many. It averages
// ten small runs for each large one, so that both last about as long and a slow minute of the machine affects them
// equally.
func (b *bench) measureGrowth(name string, small int, newProject func(count int) (project, error)) error {
	const factor = 10
	var sides [2]func() (float64, error)
	var engineCPU, ownCPU, ownMB [2][]float64
	for side, count := range []int{small * factor, small} {
		p, err := newProject(count)
		if err != nil {
			return err
		}
		sides[side] = func() (float64, error) {
			var sum usage
			runs := small * factor / count
			for range runs {
				u, err := p.runExpecting(explainedChanges, sampleOwn, b.tfwitness, "why")
				if err != nil {
					return 0, err
				}
				sum = usage{seconds: sum.seconds + u.seconds, treeCPU: sum.treeCPU + u.treeCPU, ownCPU: sum.ownCPU + u.ownCPU, ownMB: max(sum.ownMB, u.ownMB)}
			}
			engineCPU[side] = append(engineCPU[side], (sum.treeCPU-sum.ownCPU)/float64(runs))
			ownCPU[side], ownMB[side] = append(ownCPU[side], sum.ownCPU/float64(runs)), append(ownMB[side], sum.ownMB)
			return sum.seconds / float64(runs), nil
		}
	}
	if err := (row{name: name + ": wall time", unit: "s", pairs: b.pairs, watched: sides[0], bare: sides[1]}).measureAndPrint(); err != nil {
		return err
	}
	row{name: "Processor time of the engine and the provider", unit: "s"}.printFigures(engineCPU)
	row{name: "tfwitness's processor time", unit: "s"}.printFigures(ownCPU)
	row{name: "tfwitness's peak memory", unit: "MB"}.printFigures(ownMB)
	return nil
}

// newInBlocks returns a project with count new resources, each in its own block. It has no state, so tfwitness
// must match provider calls to blocks by their literals.
func (b *bench) newInBlocks(count int) (project, error) {
	var source strings.Builder
	for i := range count {
		fmt.Fprintf(&source, "resource \"random_string\" \"b%[1]d\" {\n  length = 16\n  keepers = { name = \"b%[1]d\" }\n}\n", i)
	}
	return b.newProject(fmt.Sprint("blocks", count), random, source.String())
}

// newInModules returns a project with count new resources in repeated calls of one module. It has no state and no
// telling literals, so tfwitness cannot match provider calls to blocks.
func (b *bench) newInModules(count int) (project, error) {
	var module, calls strings.Builder
	module.WriteString("variable \"name\" {}\n")
	for i := range blockSize {
		fmt.Fprintf(&module, "resource \"random_password\" \"b%[1]d\" {\n  length = 16\n  keepers = { name = \"${var.name}-%[1]d\" }\n}\n", i)
	}
	for i := range count / blockSize {
		fmt.Fprintf(&calls, "module \"m%[1]d\" {\n  source = \"../passwords\"\n  name = \"m%[1]d\"\n}\n", i)
	}
	dir := filepath.Join(b.dir, "passwords")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module.String()), 0o644)); err != nil {
		return project{}, err
	}
	return b.newProject(fmt.Sprint("modules", count), random, calls.String())
}

// newInCalls returns a project with count calls of a module, each of which gives its one resource a sensitive value.
func (b *bench) newInCalls(count int) (project, error) {
	const module = "variable \"seed\" { sensitive = true }\nresource \"random_string\" \"this\" {\n  length = 16\n  keepers = { seed = var.seed }\n}\n"
	var calls strings.Builder
	for i := range count {
		fmt.Fprintf(&calls, "module \"m%[1]d\" {\n  source = \"../seeded\"\n  seed = sha256(\"m%[1]d\")\n}\n", i)
	}
	dir := filepath.Join(b.dir, "seeded")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "main.tf"), []byte(module), 0o644)); err != nil {
		return project{}, err
	}
	return b.newProject(fmt.Sprint("calls", count), random, calls.String())
}

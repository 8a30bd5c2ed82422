package main

import (
	"fmt"
	"strings"
)

// newWithReplacements returns a project whose plan replaces count resources.
func (b *bench) newWithReplacements(count int) (project, error) {
	return b.newWithState("why", count, 17)
}

// newWithState returns a project whose state has count random strings of length 16, and whose configuration asks for the given length.
func (b *bench) newWithState(name string, count, length int) (project, error) {
	source, state := largeConfigAndState(count / blockSize)
	p, err := b.newProject(fmt.Sprint(name, count), random, strings.ReplaceAll(source, "length = 16", fmt.Sprint("length = ", length)))
	if err != nil {
		return p, err
	}
	return p, p.setState(state)()
}

// pendingChanges returns the text that `why` prints for count pending changes. The project's one new resource is
// not counted.
func pendingChanges(count int) string { return fmt.Sprintf(" %d changes pending", count) }

// benchWhy compares the time of `tfwitness why`, which explains every change, with that of `tfwitness plan`.
func (b *bench) benchWhy() error {
	const count = 2000
	p, err := b.newWithReplacements(count)
	if err != nil {
		return err
	}
	return row{
		name: "`why` with 2,000 changes (bare: a watched `plan`)", unit: "s", pairs: b.pairs,
		watched: p.timed(nil, pendingChanges(count), b.tfwitness, "why"), bare: p.timed(nil, "2000 to destroy", b.tfwitness, "plan"),
	}.measureAndPrint()
}

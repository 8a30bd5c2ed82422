package main

import (
	"fmt"
	"strings"
)

// changing returns a project in which each of count resources is to be replaced.
func (b *bench) changing(count int) (project, error) {
	source, state := estate(count / blockSize)
	p, err := b.newProject(fmt.Sprint("why", count), random, strings.ReplaceAll(source, "length = 16", "length = 17"))
	if err != nil {
		return p, err
	}
	return p, p.setState(state)()
}

// pendingChanges leaves out the one new resource, which needs no verdict.
func pendingChanges(count int) string { return fmt.Sprintf(" %d changes pending", count) }

// why compares it with a watched plan, where every resource gets a verdict.
func (b *bench) why() error {
	const count = 2000
	p, err := b.changing(count)
	if err != nil {
		return err
	}
	return row{
		name: "`why` with 2,000 changes (bare: a watched `plan`)", unit: "s", pairs: b.pairs,
		watched: p.timed(nil, pendingChanges(count), b.tfwitness, "why"), bare: p.timed(nil, "2000 to destroy", b.tfwitness, "plan"),
	}.print()
}

package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// coverPairs gets every pair of the resource's choices into a body that the provider sees. It packs
// many pairs into each set, greedily, so the sets grow in number far more slowly than the pairs.
func (s *search) coverPairs() {
	first := slices.IndexFunc(s.target.Sites, func(site *eval.Site) bool { _, reached := s.seeds[site]; return reached })
	if first < 0 {
		return
	}
	site := s.target.Sites[first]
	seed := s.repair(s.target, s.seeds[site], site)
	table := newPairTable(s.harmlessChoices(seed))
	for i := range table.choices {
		for j := range i {
			if s.exhausted() {
				return
			}
			if table.open[i][j] {
				table.close([]int{i, j})
				table.close(s.tryRow(seed, table.choices, table.row(i, j)))
			}
		}
	}
}

// harmlessChoices leaves out those that alone keep the provider from seeing the resource.
func (s *search) harmlessChoices(seed space.Set) []*space.Choice {
	var choices []*space.Choice
	considered := map[*space.Choice]bool{}
	for site := range s.target.AllSites() {
		for _, choice := range s.space.Choices(site) {
			if !considered[choice] && !s.exhausted() && s.evaluate(s.target, seed.With(choice)).sound() {
				choices = append(choices, choice)
			}
			considered[choice] = true
		}
	}
	return choices
}

// tryRow tries as much of a row as leaves the resource sound, and returns that part.
func (s *search) tryRow(seed space.Set, choices []*space.Choice, row []int) []int {
	set := seed.With(choices[row[0]], choices[row[1]])
	kept := slices.Clone(row[:2])
	var add func(part []int)
	add = func(part []int) {
		larger := set
		for _, i := range part {
			larger = larger.With(choices[i])
		}
		switch t := s.evaluate(s.target, larger); {
		case t.sound():
			set, kept = larger, append(kept, part...)
		case len(part) > 1 && !s.exhausted():
			add(part[:len(part)/2])
			add(part[len(part)/2:])
		default:
			for _, fault := range t.faults {
				s.follow(fault, larger)
			}
		}
	}
	if s.evaluate(s.target, set).sound() {
		add(row[2:])
	}
	s.try(set)
	return kept
}

// pairTable records which pairs of choices are yet to be covered.
type pairTable struct {
	choices []*space.Choice
	open    [][]bool
}

// maxPaired keeps the table small. A resource with more choices runs out of budget long before.
const maxPaired = 2000

func newPairTable(choices []*space.Choice) *pairTable {
	table := &pairTable{choices: choices[:min(len(choices), maxPaired)]}
	for _, choice := range table.choices {
		row := make([]bool, len(table.choices))
		for j, other := range table.choices {
			row[j] = !choice.Excludes(other)
		}
		table.open = append(table.open, row)
	}
	return table
}

// row starts from one open pair, and keeps adding the choice that covers the most others.
func (t *pairTable) row(first, second int) []int {
	const excluded = -1
	gains := make([]int, len(t.choices))
	var row []int
	add := func(i int) {
		row = append(row, i)
		for j, other := range t.choices {
			if t.choices[i].Excludes(other) {
				gains[j] = excluded
			} else if gains[j] != excluded && t.open[i][j] {
				gains[j]++
			}
		}
	}
	add(first)
	add(second)
	for best := slices.Max(gains); best > 0; best = slices.Max(gains) {
		add(slices.Index(gains, best))
	}
	return row
}

func (t *pairTable) close(row []int) {
	for _, i := range row {
		for _, j := range row {
			t.open[i][j] = false
		}
	}
}

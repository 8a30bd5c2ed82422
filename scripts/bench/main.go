// Command bench measures tfwitness beside the bare engine, and prints Markdown tables.
// It reads /proc, so it runs on Linux only.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
)

type options struct {
	pairs int
	vpc   string
	only  *regexp.Regexp
}

func main() {
	var o options
	flag.IntVar(&o.pairs, "pairs", 3, "paired runs for each row")
	flag.StringVar(&o.vpc, "vpc", "", "a checkout of terraform-aws-modules/terraform-aws-vpc v6.6.0, for the rows of check")
	only := flag.String("only", "", "run the groups that match: plan, apply, test, why, memory, pass, check, probe, scale, growth; the last two run only when named")
	flag.Parse()
	var err error
	if o.only, err = regexp.Compile(cmp.Or(*only, "plan|apply|test|why|memory|pass|check|probe")); err == nil {
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	fmt.Println("| Work | tfwitness | Bare | Median of pairs | Range |\n|---|---|---|---|---|")
	for _, group := range []struct {
		name string
		run  func() error
	}{
		{"plan", b.benchPlan}, {"apply", b.benchApply}, {"test", b.benchTest}, {"why", b.benchWhy}, {"memory", b.benchMemory},
		{"pass", b.benchPassThrough}, {"check", b.benchCheck}, {"probe", b.benchProbe}, {"scale", b.benchScale}, {"growth", b.whyGrowth},
	} {
		if o.only.MatchString(group.name) {
			if err := group.run(); err != nil {
				return fmt.Errorf("%s: %w", group.name, err)
			}
		}
	}
	return nil
}

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	aws    = "aws@6.46.0"
	random = "random@3.7.2"

	planSeen = "no fault seen in the plan"

	// randomStrings declares many random_string resources. Setting var.changed to N replaces the first N of them.
	randomStrings = `variable "changed" { default = 0 }
resource "random_string" "many" {
  count   = %d
  length  = count.index < var.changed ? 17 : 16
  special = false
}
`
)

func (b *bench) benchPlan() error {
	p, err := b.newProject("plan", aws, fmt.Sprintf(awsProvider, "", "us-east-1")+`resource "aws_sqs_queue" "many" {
  count = 20
  name  = "queue-${count.index}"
}
`)
	if err != nil {
		return err
	}
	watched, bare := p.timed(nil, planSeen, b.tfwitness, "plan"), p.timed(nil, "20 to add", b.engine, "plan")
	if _, err := watched(); err != nil {
		return err
	}
	cold := p.timed(func() error { return os.RemoveAll(b.cacheDir()) }, planSeen, b.tfwitness, "plan")
	return errors.Join(
		row{name: "Repeated `plan`, 20 resources, aws 6.46.0, a new job id each time", unit: "s", pairs: b.pairs, watched: watched, bare: bare}.measureAndPrint(),
		row{name: "The same with empty caches", unit: "s", pairs: b.pairs, watched: cold, bare: bare}.measureAndPrint(),
	)
}

func (p project) setState(state []byte) func() error {
	return func() error { return os.WriteFile(filepath.Join(p.root, "terraform.tfstate"), state, 0o644) }
}

func (b *bench) benchApply() error {
	p, err := b.newProject("apply", random, fmt.Sprintf(randomStrings, 2000))
	if err != nil {
		return err
	}
	empty := p.setState(nil)
	if err := (row{
		name: "Create 2,000 resources, verified", unit: "s", pairs: b.pairs,
		watched: p.timed(empty, "2000 changed resources read back as written", b.tfwitness, "apply", "-auto-approve"),
		bare:    p.timed(empty, "2000 added", b.engine, "apply", "-auto-approve"),
	}).measureAndPrint(); err != nil {
		return err
	}
	state, err := os.ReadFile(filepath.Join(p.root, "terraform.tfstate"))
	if err != nil {
		return err
	}
	// Restore the old state and run an apply that changes nothing, so that tfwitness's history describes that
	// state again.
	withHistory := func() error {
		_, err := p.timed(p.setState(state), "No changes", b.tfwitness, "apply", "-auto-approve")()
		return err
	}
	return row{
		name:  "Change 5 of 2,000 resources, verified (bare: `apply` and a second `plan`)",
		unit:  "s",
		pairs: b.pairs,
		// The full stop in the expected text ensures that no unchanged resource was read back, which would add to
		// the summary line.
		watched: p.timed(
			withHistory,
			"tfwitness: 5 changed resources read back as written.",
			b.tfwitness,
			"--no-color",
			"apply",
			"-auto-approve",
			"-var=changed=5",
		),
		bare: func() (float64, error) {
			apply, applyErr := p.timed(p.setState(state), "5 added", b.engine, "apply", "-auto-approve", "-var=changed=5")()
			plan, planErr := p.timed(nil, "No changes", b.engine, "plan", "-var=changed=5")()
			return apply + plan, errors.Join(applyErr, planErr)
		},
	}.measureAndPrint()
}

func (b *bench) benchMemory() error {
	var source strings.Builder
	for i, region := range strings.Fields("us-east-1 us-east-2 us-west-1 us-west-2 eu-west-1 eu-west-2 eu-west-3 eu-north-1 ap-south-1 ap-northeast-1 ca-central-1 sa-east-1") {
		fmt.Fprintf(&source, awsProvider, fmt.Sprintf(`alias = "r%d"`, i), region)
		fmt.Fprintf(&source, "resource \"aws_sqs_queue\" \"r%d\" {\n  provider = aws.r%[1]d\n  name = \"queue\"\n}\n", i)
	}
	p, err := b.newProject("memory", aws, source.String())
	if err != nil {
		return err
	}
	peak := func(want, program string) func() (float64, error) {
		return func() (float64, error) {
			u, err := p.runExpecting(want, sampleTree, program, "plan")
			return u.treeMB, err
		}
	}
	return row{name: "Peak memory, `plan` with 12 aws aliases", unit: "MB", pairs: b.pairs, watched: peak(planSeen, b.tfwitness), bare: peak("12 to add", b.engine)}.measureAndPrint()
}

func (b *bench) benchPassThrough() error {
	p, err := b.newProject("pass", random, fmt.Sprintf(randomStrings, 1))
	if err != nil {
		return err
	}
	milliseconds := func(program string) func() (float64, error) {
		return func() (float64, error) {
			seconds, err := p.timed(nil, "default", program, "workspace", "show")()
			return seconds * 1000, err
		}
	}
	return row{name: "`workspace show`, passed through", unit: "ms", pairs: 40 * b.pairs, watched: milliseconds(b.tfwitness), bare: milliseconds(b.engine), difference: true}.measureAndPrint()
}

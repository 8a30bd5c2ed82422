package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// newWithReplacements returns a project in which an uncommitted edit replaces count resources.
func (b *bench) newWithReplacements(count int) (project, error) {
	p, err := b.newWithState("why", count, 16)
	if err != nil {
		return p, err
	}
	return p, p.commitAndEdit("length = 16", "length = 17")
}

// newWithState returns a project whose state has count random strings of length 16, and whose configuration asks for
// the given length.
func (b *bench) newWithState(name string, count, length int) (project, error) {
	source, state := largeConfigAndState(count / blockSize)
	p, err := b.newProject(fmt.Sprint(name, count), random, strings.ReplaceAll(source, "length = 16", fmt.Sprint("length = ", length)))
	if err != nil {
		return p, err
	}
	return p, p.setState(state)()
}

// explainedChanges is in the first line of an explanation.
const explainedChanges = " changes have "

// whyPairs is the fewest pairs for the rows of `why`, whose ratios vary much from one pair to the next.
const whyPairs = 7

// benchWhy compares the time of `tfwitness why` with that of the bare plan. Both projects are in Git, with the edit
// uncommitted.
func (b *bench) benchWhy() error {
	const count = 2000
	local, err := b.newWithReplacements(count)
	if err != nil {
		return err
	}
	localRow := row{
		name: "`why` with 2,000 local changes", unit: "s", pairs: max(b.pairs, whyPairs),
		watched: local.timed(nil, explainedChanges, b.tfwitness, "why"), bare: local.timed(nil, "2000 to destroy", b.engine, "plan"),
	}
	return errors.Join(b.benchWhyOnAWS(), localRow.measureAndPrint())
}

// motoProvider configures the aws provider so that it reaches only moto.
const motoProvider = `variable "endpoint" {}
provider "aws" {
  region                  = "eu-west-1"
  access_key              = "test"
  secret_key              = "test"
  skip_metadata_api_check = true
  http_proxy              = var.endpoint
  https_proxy             = var.endpoint
}
`

// onMoto is 200 resources of four types that depend on each other.
const onMoto = motoProvider + `locals { stage = "blue" }
resource "aws_sns_topic" "all" {
  count = 50
  name  = "${local.stage}-${count.index}"
}
resource "aws_ssm_parameter" "all" {
  count          = 50
  name           = "/topics/${count.index}"
  type           = "String"
  insecure_value = aws_sns_topic.all[count.index].arn
}
resource "aws_cloudwatch_log_group" "all" {
  count = 50
  name  = "group-${count.index}"
  tags  = { stage = local.stage }
}
resource "aws_iam_policy" "all" {
  count  = 50
  name   = "publish-${count.index}"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sns:Publish", Resource = aws_sns_topic.all[count.index].arn }] })
}
`

func (b *bench) benchWhyOnAWS() error {
	moto, err := lab.StartMotoAWSMock(b.dir)
	if err != nil {
		return err
	}
	defer moto.Stop()
	withMoto := *b
	withMoto.env = slices.Concat(b.env, moto.EndpointAndTokenEnvVars(), []string{"AWS_ENDPOINT_URL=" + moto.URL})
	p, err := withMoto.newProject("why-aws", aws, onMoto)
	if err != nil {
		return err
	}
	if _, err := p.timed(nil, "200 added", b.engine, "apply", "-auto-approve")(); err != nil {
		return err
	}
	if err := p.commitAndEdit(`"blue"`, `"green"`); err != nil {
		return err
	}
	// The first run fills the cache of schemas.
	watched := p.timed(nil, "200 changes have 1 cause", b.tfwitness, "why")
	if _, err := watched(); err != nil {
		return err
	}
	return row{
		name: "`why` with 200 changes, aws 6.46.0", unit: "s", pairs: max(b.pairs, whyPairs),
		watched: watched, bare: p.timed(nil, "50 to destroy", b.engine, "plan"),
	}.measureAndPrint()
}

// commitAndEdit commits the project's source to a new repository, and then replaces a text in it.
func (p project) commitAndEdit(old, edited string) error {
	for _, args := range [][]string{{"init"}, {"add", "bench.tf"}, {"-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--message=applied"}} {
		if _, err := measure(p.command("git", args...), nil); err != nil {
			return err
		}
	}
	name := filepath.Join(p.root, "bench.tf")
	source, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return os.WriteFile(name, bytes.ReplaceAll(source, []byte(old), []byte(edited)), 0o644)
}

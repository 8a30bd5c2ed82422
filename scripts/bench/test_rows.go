package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// testedOnAWS is a module whose variable changes three resources. The provider reaches only moto.
const testedOnAWS = motoProvider + `variable "stage" {}
resource "aws_sns_topic" "a" {
  name = "alerts"
  tags = { stage = var.stage }
}
resource "aws_cloudwatch_log_group" "a" {
  name = "app"
  tags = { stage = var.stage }
}
resource "aws_ssm_parameter" "a" {
  name           = "/app/stage"
  type           = "String"
  insecure_value = var.stage
}
`

// testedLocally is a module with a small provider and no API, where the time of tfwitness itself weighs most.
const testedLocally = `variable "stage" {}
resource "random_string" "a" {
  count   = 3
  length  = 16
  keepers = { stage = var.stage }
}
`

// benchTest compares the time of a watched `test` with that of the bare one. Each of its five runs changes three resources.
func (b *bench) benchTest() error {
	moto, err := lab.StartMotoAWSMock(b.dir)
	if err != nil {
		return err
	}
	defer moto.Stop()
	withMoto := *b
	withMoto.env = slices.Concat(b.env, moto.EndpointAndTokenEnvVars(), []string{"AWS_ENDPOINT_URL=" + moto.URL})
	var runs strings.Builder
	for i := range 5 {
		fmt.Fprintf(&runs, "run \"stage_%d\" {\n  variables { stage = \"stage-%[1]d\" }\n}\n", i)
	}
	for _, module := range []struct{ provider, source string }{{random, testedLocally}, {aws, testedOnAWS}} {
		p, err := withMoto.newProject("test-"+module.provider, module.provider, module.source)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(p.root, "bench.tftest.hcl"), []byte(runs.String()), 0o644); err != nil {
			return err
		}
		// The first run fills the cache of schemas.
		watched := p.timed(nil, "15 changed resources read back as written in 5 runs", b.tfwitness, "test")
		if _, err := watched(); err != nil {
			return err
		}
		name := "`test` with five runs, " + strings.Replace(module.provider, "@", " ", 1)
		if err := (row{name: name, unit: "s", pairs: b.pairs, watched: watched, bare: p.timed(nil, "5 passed", b.engine, "test")}).measureAndPrint(); err != nil {
			return err
		}
	}
	return nil
}

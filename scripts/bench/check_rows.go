package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	batchSize = 50

	// batch is the baseline for `check`: it tries many sets of inputs without tfwitness, as instances of the
	// module in one plan.
	batch = `module "vpc" {
  source             = "../vpc"
  count              = %d
  name               = "vpc-${count.index}"
  azs                = ["us-east-1a", "us-east-1b"]
  public_subnets     = ["10.0.1.0/24", "10.0.2.0/24"]
  private_subnets    = ["10.0.3.0/24", "10.0.4.0/24"]
  database_subnets   = count.index %% 3 == 0 ? [] : ["10.0.5.0/24", "10.0.6.0/24"]
  enable_nat_gateway = count.index %% 4 == 1
}
`
)

func (b *bench) benchCheck() error {
	if b.vpc == "" {
		fmt.Println("| The rows of `check` were left out: they need VPC=DIR | | | | |")
		return nil
	}
	if err := os.CopyFS(filepath.Join(b.dir, "vpc"), os.DirFS(b.vpc)); err != nil {
		return err
	}
	module, moduleErr := b.newProject("vpc", aws, "")
	batched, batchErr := b.newProject("batch", aws, fmt.Sprintf(awsProvider, "", "us-east-1")+fmt.Sprintf(batch, batchSize))
	if err := errors.Join(moduleErr, batchErr); err != nil {
		return err
	}
	const judged = "combinations of inputs"
	checkRate := func() (float64, error) {
		u, err := module.runExpecting(judged, nil, b.tfwitness, "check", "--fail-on=never")
		return u.numberBefore(judged) / u.seconds, err
	}
	planRate := func() (float64, error) {
		seconds, err := batched.timed(nil, "to add", b.engine, "plan")()
		return batchSize / seconds, err
	}
	if _, err := checkRate(); err != nil {
		return err
	}
	return errors.Join(
		row{
			name: "`check` of the vpc module (bare: `validate`)", unit: "s", pairs: b.pairs,
			watched: module.timed(nil, judged, b.tfwitness, "check", "--fail-on=never"), bare: module.timed(nil, "valid", b.engine, "validate"),
		}.measureAndPrint(),
		row{name: "Combinations of inputs tried a second (bare: one `plan` of 50)", unit: "/s", pairs: b.pairs, watched: checkRate, bare: planRate}.measureAndPrint(),
	)
}

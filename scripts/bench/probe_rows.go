package main

import (
	"errors"
	"slices"

	"github.com/tfwitness/tfwitness/internal/lab"
)

const probedRole = `variable "endpoint" {}
variable "token" { sensitive = true }
variable "period" { default = 600 }

provider "vault" {
  address          = var.endpoint
  token            = var.token
  skip_child_token = true
}

resource "vault_token_auth_backend_role" "probed" {
  role_name    = "probed"
  token_period = var.period
}
`

// benchProbe measures the average time of one step of `probe`. It divides a whole run by its steps, so the
// engine's plan, the waits and the destroys are included.
func (b *bench) benchProbe() error {
	server, err := lab.StartVault(b.dir)
	if err != nil {
		return err
	}
	defer server.Stop()
	p, err := b.newProject("probe", "vault@5.9.0", probedRole)
	if err != nil {
		return err
	}
	own := *b
	own.env = append(slices.Concat(b.env, server.EndpointAndTokenEnvVars()), "XDG_STATE_HOME="+b.dir)
	p.bench = &own
	const finished = "every copy was destroyed"
	// The bare engine never waits for an API to show a write, so probe does not either. Its pauses are no part of a step.
	step := func() (float64, error) {
		u, err := p.runExpecting(finished, nil, b.tfwitness, "probe", "-auto-approve", "--fail-on=never", "--settle-time=0s")
		steps := u.numberBefore("steps;")
		if steps == 0 {
			return 0, errors.Join(err, errors.New("probe did not count its steps"))
		}
		return 1000 * u.seconds / steps, err
	}
	bare := func() (float64, error) {
		_, createErr := p.runExpecting("1 added", nil, b.engine, "apply", "-auto-approve")
		apply, applyErr := p.timed(nil, "1 changed", b.engine, "apply", "-auto-approve", "-var=period=900")()
		plan, planErr := p.timed(nil, "No changes", b.engine, "plan", "-var=period=900")()
		_, destroyErr := p.runExpecting("1 destroyed", nil, b.engine, "destroy", "-auto-approve")
		return 1000 * (apply + plan), errors.Join(createErr, applyErr, planErr, destroyErr)
	}
	return row{name: "A step of `probe`, vault 5.9.0 (bare: `apply` and `plan` of one change)", unit: "ms", pairs: b.pairs, watched: step, bare: bare}.measureAndPrint()
}

package e2e

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestDemo(t *testing.T)         { runScripts(t, "demo") }
func TestUsage(t *testing.T)        { runScripts(t, "usage") }
func TestVerify(t *testing.T)       { runScripts(t, "verify") }
func TestPlanRules(t *testing.T)    { runScripts(t, "plan-rules") }
func TestWire(t *testing.T)         { runScripts(t, "wire") }
func TestMisbehaviour(t *testing.T) { runScripts(t, "misbehaviour") }
func TestRealServers(t *testing.T)  { runScripts(t, "real") }

func TestApply(t *testing.T)    { runScripts(t, "apply", lab.Tofu, lab.Terraform) }
func TestHazards(t *testing.T)  { runScripts(t, "hazards", lab.Tofu, lab.Terraform) }
func TestWhy(t *testing.T)      { runScripts(t, "why", lab.Tofu, lab.Terraform) }
func TestFeatures(t *testing.T) { runScripts(t, "features", lab.Tofu, lab.Terraform) }

func TestEngines(t *testing.T) {
	runScripts(t, "engines", lab.Tofu, lab.Tofu19, lab.Terraform, lab.Terraform15, lab.Terraform13)
}

// Each of these scripts names the engine that it needs.
func TestOneEngine(t *testing.T) { runScripts(t, "one-engine") }

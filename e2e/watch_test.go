package e2e

import "testing"

func TestDemo(t *testing.T) { runScripts(t, "demo") }

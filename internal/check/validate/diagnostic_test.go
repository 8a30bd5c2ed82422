package validate

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestParseDiagnostics(t *testing.T) {
	at := cty.GetAttrPath
	for name, test := range map[string]struct {
		diagnostic *pb.Diagnostic
		want       string
	}{
		"a conflict":                  {providertest.ErrorDiagnostic(at("zone"), "Conflicting configuration arguments", `"zone": conflicts with note`), "conflict zone [note zone]"},
		"a conflict in SDK version 1": {providertest.ErrorDiagnostic(nil, `"zone": conflicts with size`, ""), "conflict zone [size zone]"},
		"a conflict in the framework": {providertest.ErrorDiagnostic(at("zone"), "Invalid Attribute Combination", `Attribute "size" cannot be specified when "zone" is specified`), "conflict zone [size zone]"},
		"a required choice":           {providertest.ErrorDiagnostic(at("zone"), "Missing required argument", "\"zone\": one of `size,zone` must be specified"), "missing-required zone [size zone]"},
		"a word that is also a name":  {providertest.ErrorDiagnostic(at("zone"), "Missing required argument", "Its name is missing."), "missing-required zone [zone]"},
		"a path only in the text":     {providertest.ErrorDiagnostic(at("rule"), "expected rule.0.action to be one of [a], got b", ""), "invalid-value rule.action []"},
		"a path past the schema":      {providertest.ErrorDiagnostic(at("tags").GetAttr("a"), "Bad", ""), "invalid-value tags []"},
		"a deprecation":               {providertest.WarningDiagnostic(at("note"), "Argument is deprecated", "Use zone."), "deprecated-in-use note []"},
		"any other warning":           {providertest.WarningDiagnostic(at("note"), "Slow", ""), "invalid-value note []"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			for _, parsed := range parseDiagnostics(providertest.SampleResourceSchema(), []*pb.Diagnostic{test.diagnostic}) {
				got += fmt.Sprint(parsed.kind, " ", parsed.path, " ", parsed.involved)
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

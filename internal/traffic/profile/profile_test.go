package profile_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

func with(t *testing.T, source string) (*profile.ProviderProfileCatalog, hcl.Diagnostics) {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(strings.ReplaceAll(source, ";", "\n")), "profiles.hcl", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: profile.BlockSchemas})
	return profile.BuiltinCatalog().WithProfilesFromHCLBlocks(content.Blocks)
}

func TestMistakesAreNamed(t *testing.T) {
	for name, test := range map[string]struct{ source, want string }{
		"an unknown key":          {`provider "a" { log_levl = "debug" }`, `Did you mean "log_level"`},
		"an unknown level":        {`provider "a" { log_level = "info" }`, "log_level must be"},
		"a pattern without files": {`provider "a" {; helper "h" { pattern = "x" } ;}`, "goes together with files"},
		"a helper's bad pattern":  {`provider "a" {; helper "h" {; pattern = "("; files = ["f"] ;} ;}`, "not a regular expression"},
		"an endpoint in capitals": {`provider "a" {; relay { endpoint = ["URL"] } ;}`, "first entry of endpoint"},
		"TLS without authority":   {`provider "a" {; relay {; endpoint = ["url"]; serve_tls = true ;} ;}`, "first entry of ca_pem"},
		"a warning with no place": {`warning "w" {}`, "header or paths"},
		"a warning's bad pattern": {`warning "w" {; header = "H"; request = "(" ;}`, "request is not a regular expression"},
		"a pattern with no group": {`warning "w" {; header = "H"; pattern = "x" ;}`, "needs a group"},
	} {
		if _, diags := with(t, test.source); !diags.HasErrors() || !strings.Contains(diags.Error(), test.want) {
			t.Errorf("%s: got %v", name, diags)
		}
	}
}

func TestABlockReplacesTheBuiltInOne(t *testing.T) {
	set, diags := with(t, `provider "vault" {}; warning "vault" {; providers = ["other"]; header = "H" ;}`)
	builtin := profile.BuiltinCatalog()
	if diags.HasErrors() || set.ProviderProfile("vault").LogEnv != nil || len(set.WarningRulesFor("vault")) != len(builtin.WarningRulesFor("vault"))-1 {
		t.Errorf("%v: vault has %+v", diags, set.ProviderProfile("vault"))
	}
	if builtin.ProviderProfile("vault").LogEnv == nil {
		t.Error("the built-in set has changed")
	}
}

package secrets_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

// Each source is applied beside a faulty resource. Then a message that repeats a text is scrubbed.
func TestLearnsSecretsFromTheProtocol(t *testing.T) {
	const (
		secret   = "variable \"s\" { sensitive = true }\n"
		plain    = "variable \"s\" {}\n"
		faulty   = "resource \"test_thing\" \"faulty\" {\nname = \"faulty\"\nsize = 3\n}\n"
		masked   = redact.Mask
		withNote = "-- m/main.tf --\nresource \"test_thing\" \"a\" {\nname = \"a\"\nnote = \"see also ${var.inner}\"\n}\n"
	)
	thing := watchtest.SampleResourceHCL
	for name, test := range map[string]struct{ before, source, text, want string }{
		"an argument":               {"", secret + thing("note = var.s"), "user:hunter-two", masked},
		"a part of one":             {"", secret + thing(`note = split(":", var.s)[1]`), "hunter-two", masked},
		"a changed one":             {"", secret + thing("note = upper(var.s)"), "USER:HUNTER-T", masked},
		"through a local value":     {"", secret + "locals { x = { y = var.s } }\n" + thing("note = local.x.y"), "hunter-two", masked},
		"through each":              {"", secret + thing("for_each = { k = var.s }", "note = each.value"), "hunter-two", masked},
		"through a dynamic block":   {"", secret + thing(`dynamic "rule" {`, "for_each = [var.s]", "content { action = rule.value }", "}"), "hunter-two", masked},
		"through another resource":  {"", plain + thing("password = var.s") + "resource \"test_thing\" \"b\" {\nname = \"b\"\nnote = jsonencode([upper(test_thing.a.password)])\n}\n", "USER:HUNTER-TWO", masked},
		"computed beside a secret":  {"", secret + thing(`note = jsonencode([var.s, upper("beside-it")])`), "BESIDE-IT", masked},
		"a key of a map":            {"", secret + thing("tags = { (var.s) = 1 }"), "user:hunter-two", masked},
		"marked by a function":      {"", plain + thing("note = sensitive(var.s)"), "hunter-two", masked},
		"marked by the schema":      {"", plain + thing("password = var.s"), "hunter-two", masked},
		"marked by a child module":  {"", plain + "module \"m\" {\nsource = \"./m\"\ninner = var.s\n}\n" + withNote + "variable \"inner\" { sensitive = true }\n", "see also hunter-two", "see also " + masked},
		"a provider block":          {"", secret + "provider \"test\" { endpoint = \"https://api.example/${var.s}\" }\n", "https://api.example/ hunter-two", "https://api.example/ " + masked},
		"a provider's token":        {"", plain + "provider \"test\" { token = var.s }\n", "hunter-two", masked},
		"a short one in a template": {"", secret + thing(`note = "the word is ${split("-", var.s)[1]}${split(":", var.s)[0]}, truly"`), "twouser", masked},
		"no longer in the source":   {secret + thing("size = 1", "note = var.s"), secret + thing("size = 1", `note = "new"`), "user:hunter-two", masked},

		"a plain variable":          {"", plain + thing("note = var.s"), "hunter-two", "hunter-two"},
		"a literal beside a secret": {"", secret + thing(`note = jsonencode([var.s, "beside-it"])`), "beside-it", "beside-it"},
		"a key of a YAML document":  {"", secret + thing(`note = yamlencode({ privileged_mode = var.s, b = 1 })`), "privileged_mode", "privileged_mode"},
		"the argument beside it":    {"", secret + thing("note = var.s", `zone = "north-by-northwest"`), "north-by-northwest", "north-by-northwest"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ size = 8 }")})
			estate.Variables = map[string]string{"s": `"user:hunter-two"`}
			estate.Run("apply", test.before)
			estate.Run("apply", faulty+test.source)
			if got := estate.Secrets.MaskSecretsInText(test.text); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestUnmarkedSecret(t *testing.T) {
	const bucket = "resource \"test_bucket\" \"b\" {}\n"
	output := func(value string) string { return "\noutput \"it\" {\nvalue = " + value + "\n}\n" }
	found := []string{"warning exposed-secret output.it"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a sensitive attribute in a nested block": {Source: bucket + output("test_bucket.b.login"), Want: found},
		"inside a list that try makes unknown":    {Source: server("a", "") + output("try([test_server.a.token], [])"), Want: found},
		"an attribute named password":             {Source: bucket + output(`"user:${test_bucket.b.admin_password}"`), Want: found},
		"an attribute that is used as a password": {Source: bucket + server("a", "password = test_bucket.b.id") + output("test_bucket.b.id"), Want: found},
		"an input that is used as a password": {
			Source: variable("word", "string", "null") + server("a", "password = var.word") + output("var.word"), Want: found,
		},
		"the engine refuses the output itself": {Source: server("a", "") + output("test_server.a.token"), Want: []string{"warning eval-error output.it"}},
		"the output is sensitive":              {Source: bucket + output("test_bucket.b.login\nsensitive = true")},
		"another attribute of the block":       {Source: bucket + output("test_bucket.b.login[0].user")},
		"a hash":                               {Source: bucket + output("sha256(test_bucket.b.admin_password)")},
		"the author has decided":               {Source: server("a", "") + output("nonsensitive(test_server.a.token)")},
		"a token that is only an identifier":   {Source: bucket + output("test_bucket.b.creation_token")},
	})
}

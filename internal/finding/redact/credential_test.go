package redact_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestNamesCredential(t *testing.T) {
	credentials := `password db_pw db_password PGPASSWORD adminPassword password2 password_for_db api_key apiKey license_key private_key_pem
		client_secret secret_id token tokens auth-token connection_string smtp.password secrets.db_url credentials.prod max_token`
	others := `name key keys tag_key s3_key public_key kms_key_id secret_name secret_arn token_max_ttl token_policies password_length
		use_token automount_service_account_token private_subnets bypass passenger secrets.name db_password.arn`
	for want, names := range map[bool]string{true: credentials, false: others} {
		for name := range strings.FieldsSeq(names) {
			if redact.NamesSuggestCredential(strings.Split(name, ".")...) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func TestHoldsCredential(t *testing.T) {
	tests := map[string]bool{
		`"postgres://app:hunter2@db/app"`:                true,
		`"redis://:hunter2@cache"`:                       true,
		`"Server=db;Password=hunter2"`:                   true,
		`"https://a.example/?access_token=abc"`:          true,
		`"-----BEGIN EC PRIVATE KEY-----\nabc"`:          true,
		`"ghp_abcdefghijklmnopqrstuvwxyz"`:               true,
		`"{\"db\": {\"password\": \"hunter2\"}}"`:        true,
		`"user: app\npassword: hunter2\n"`:               true,
		`[{ name = "DB_PASSWORD", value = "hunter2" }]`:  true,
		`"Bearer abcdefghijklmnop"`:                      true,
		`"mysql --password hunter2"`:                     true,
		`"Bearer authentication is required"`:            false,
		`"mysql --password $PASSWORD"`:                   false,
		`{ api_key = "abc" }`:                            true,
		`"https://app@db.example:5432/app"`:              false,
		`"arn:aws:secretsmanager:eu-west-1:1:secret:db"`: false,
		`"-----BEGIN CERTIFICATE-----\nabc"`:             false,
		`"{\"password_length\": 12, \"token\": \"\"}"`:   false,
		`[{ name = "DB_HOST", value = "db" }]`:           false,
		`{ secret_name = "db", use_token = true }`:       false,
	}
	for source, want := range tests {
		if redact.HoldsCredential(providertest.ValueFromHCL(source)) != want {
			t.Errorf("%s: want %v", source, want)
		}
	}
}

func TestSourceHoldsCredential(t *testing.T) {
	tests := map[string]bool{
		`password = "hunter2"`:                    true,
		`tags = { size = 1, "api_key" = "abc" }`:  true,
		`url = "postgres://app:hunter2@db"`:       true,
		`cmd = "mysql --password=hunter2"`:        true,
		`url = "https://a.example/?api_key=abc"`:  true,
		`export DB_PASSWORD='hunter2'`:            true,
		`  password: hunter2`:                     true,
		`cmd = "mysql --password=${var.a}"`:       false,
		`password = var.password`:                 false,
		`password = "${var.a}"`:                   false,
		`url = "postgres://app:${var.secret}@db"`: false,
		`secret_name = "db"`:                      false,
	}
	for line, want := range tests {
		if redact.SourceLineContainsCredential(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}

func TestIsPlainlyMadeFrom(t *testing.T) {
	tests := []struct {
		answer, written string
		want            bool
	}{
		{`8`, `3`, true},
		{`"ClusterIP"`, `"None"`, true},
		{`"1h30m0s"`, `"2h"`, true},
		{`"a-very-long-na"`, `"a-very-long-name-2"`, true},
		{`["team-42"]`, `["team-42", "team-43"]`, true},
		{`"{\"a\": \"x-1\"}"`, `"{\"a\":\"x-1\",\"b\":2}"`, true},
		{`"s3cr3t"`, `"auto"`, false},
		{`"qwertyuiopasdfghjkl"`, `"auto"`, false},
		{`["team-42", "ann@example.com"]`, `["team-42"]`, false},
	}
	for _, test := range tests {
		if redact.APIValueRevealsNothingBeyondConfig(providertest.ValueFromHCL(test.answer), providertest.ValueFromHCL(test.written)) != test.want {
			t.Errorf("%s for %s: want %v", test.answer, test.written, test.want)
		}
	}
}

func TestAnAPIsWordsFollowThePolicy(t *testing.T) {
	secrets := &redact.Secrets{}
	secrets.Add("x9")
	isInSource := func(text string) bool { return text == "shared" }
	secrets.AddExternallySetVariableValue("site", providertest.ValueFromHCL(`{ owner = "acme-corp", tier = "shared", token = "abcd1234" }`), isInSource)
	secrets.AddExternallySetVariableValue("count", cty.NumberIntVal(12345), isInSource)
	const text = `acme-corp, shared, 12345, abcd1234, pin "x9", x9, at https://u:pw@host`
	const onTerminal = `acme-corp, shared, 12345, (sensitive value), pin "(sensitive value)", x9, at https://u:(sensitive value)@host`
	inReport := strings.Replace(onTerminal, "acme-corp", redact.Hidden, 1)

	policy := redact.ValueDisplayPolicy{Secrets: secrets}
	if got := policy.MaskConfidentialValues(text); got != inReport {
		t.Errorf("in a report: %s", got)
	}
	if got := policy.ForTerminalOutput().MaskConfidentialValues(text); got != onTerminal {
		t.Errorf("on the terminal: %s", got)
	}
	if got := (redact.ValueDisplayPolicy{Secrets: secrets, ShowValues: true}).MaskConfidentialValues(text); got != onTerminal {
		t.Errorf("with --show-values: %s", got)
	}
}

func TestPluralsInNames(t *testing.T) {
	for name, want := range map[string]bool{"cookies": true, "session_cookies": true, "tokens": true, "token_policies": false} {
		if got := redact.NamesSuggestCredential(name); got != want {
			t.Errorf("NamesCredential(%q) = %t", name, got)
		}
	}
}

func TestAWordThatSwitchesAFeatureIsNotMasked(t *testing.T) {
	var secrets redact.Secrets
	secrets.AddCredentialsFoundInValue(cty.ObjectVal(map[string]cty.Value{"http_tokens": cty.StringVal("required"), "token": cty.StringVal("hunter-two")}))
	if got := secrets.MaskSecretsInText("hunter-two is required"); got != redact.Mask+" is required" {
		t.Errorf("got %q", got)
	}
}

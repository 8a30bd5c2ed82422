package modsource_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

func TestDiffersFrom(t *testing.T) {
	for name, test := range map[string]struct {
		address, constraint string
		recorded, version   string
		differs             bool
	}{
		"a registry's default host": {"a/b/c", "~> 1.2", "registry.opentofu.org/a/b/c", "1.9.0", false},
		"a version out of range":    {"a/b/c", "~> 2.0", "registry.opentofu.org/a/b/c", "1.9.0", true},
		"another registry module":   {"a/b/c//modules/d", "", "registry.terraform.io/a/b/c", "1.9.0", true},
		"GitHub's short form":       {"github.com/a/b//c?ref=v1", "", "git::https://github.com/a/b.git//c?ref=v1", "", false},
		"the form of scp":           {"git@example.com:a/b.git?ref=fix/x", "", "git::ssh://git@example.com/a/b.git?ref=fix%2Fx", "", false},
		"a bucket":                  {"b.s3-eu-west-1.amazonaws.com/m.zip", "", "s3::https://s3-eu-west-1.amazonaws.com/b/m.zip", "", false},
		"a path that was cleaned":   {"git::https://example.com/m//a/../b", "", "git::https://example.com/m//b", "", false},
		"an absolute path":          {"/srv/my modules/a", "", "file:///srv/my%20modules/a", "", false},
		"another ref":               {"github.com/a/b?ref=v2", "", "git::https://github.com/a/b.git?ref=v1", "", true},
		"a ref taken away":          {"github.com/a/b", "", "git::https://github.com/a/b.git?ref=v1", "", true},
		"another repository":        {"github.com/a/fork?ref=v1", "", "git::https://github.com/a/b.git?ref=v1", "", true},
		"no record":                 {"github.com/a/b", "", "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			source := modsource.Source{Address: test.address, Version: test.constraint}
			if got := source.DiffersFromInstalledModule(config.InstalledModule{Source: test.recorded, Version: test.version}); got != test.differs {
				t.Errorf("got %v", got)
			}
		})
	}
}

package client

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/process"
)

// installProgram puts a provider with the given content into a data folder.
func installProgram(t *testing.T, dataDir, providerType, content string) install.LockedProvider {
	t.Helper()
	locked := install.LockedProvider{Source: "example.com/acme/" + providerType, Version: "1.0.0"}
	dir := filepath.Join(dataDir, "providers", locked.Source, locked.Version, runtime.GOOS+"_"+runtime.GOARCH)
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "terraform-provider-"+providerType), []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	verified, err := install.VerifyProviderChecksum(dataDir, locked)
	if err != nil {
		t.Fatal(err)
	}
	locked.Hashes = []string{verified.Hash()}
	return locked
}

func TestSchemaCache(t *testing.T) {
	const long = "-is-a-credential-of-some-length"
	// As in a Go program, the names follow each other with nothing between them, and one lies across two blocks.
	program := strings.Repeat("\x00", scanBlock-3) + "SERVICE_URLNEW_SCHEMASTF_VAR_listen" + knownName
	base := environ.Environ{"CI_JOB_ID=1", "SERVICE_URL=one" + long, "NEW_SCHEMAS=false", "HOSTNAME=a"}
	for name, test := range map[string]struct {
		program string
		env     environ.Environ
		hit     bool
	}{
		"the same environment":            {program, base, true},
		"another job":                     {program, base.WithVariables("CI_JOB_ID=2", "HOSTNAME=b", "RUNNER_7_PORT=80"), true},
		"a new credential":                {program, base.WithVariables("SERVICE_URL=two" + long), true},
		"a variable that it reads, gone":  {program, base.WithoutVariables("SERVICE_URL"), false},
		"a variable that it reads, empty": {program, base.WithVariables("SERVICE_URL="), false},
		"a switch":                        {program, base.WithVariables("NEW_SCHEMAS=true"), false},
		"a name built from its prefix":    {program, base.WithVariables("ACME_REGION=x"), false},
		"a name in mixed case":            {program, base.WithVariables("TF_VAR_listen=x"), false},
		"a compressed program":            {"unreadable", base.WithVariables("CI_JOB_ID=2"), false},
	} {
		t.Run(name, func(t *testing.T) {
			dataDir := t.TempDir()
			installation := StartVerifyingInstalledProviders(
				dataDir,
				[]install.LockedProvider{installProgram(t, dataDir, "acme", test.program)},
				NewSchemaCache(t.TempDir()),
			)
			provider := installation.Providers[0]
			provider.large = true
			if err := installation.WaitForChecksums(t.Context()); err != nil {
				t.Fatal(err)
			}
			provider.CacheSchemas(protocol.NewProviderSchemas(protocol.V5, []byte{}), base)
			if cached := provider.CachedSchemas(test.env); cached != nil != test.hit || test.hit && cached.Version != protocol.V5 {
				t.Errorf("got %v", cached)
			}
		})
	}
}

func TestDamagedCacheIsAMiss(t *testing.T) {
	cache := NewSchemaCache(t.TempDir())
	if err := os.MkdirAll(cache.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	cache.writeCacheFile("entry", []byte("content"))
	if got := cache.readCacheFile("entry"); string(got) != "content" {
		t.Fatalf("got %q", got)
	}
	if err := os.Truncate(filepath.Join(cache.dir, "entry"), crcSize+2); err != nil || cache.readCacheFile("entry") != nil {
		t.Errorf("a cut entry was read: %v", err)
	}
}

func TestNoProviderStartsUntilAllHavePassed(t *testing.T) {
	dataDir := t.TempDir()
	started := filepath.Join(dataDir, "started")
	good, changed := installProgram(t, dataDir, "good", "#!/bin/sh\ntouch "+started), installProgram(t, dataDir, "changed", "before")
	installProgram(t, dataDir, "changed", "after")
	_, err := StartVerifyingInstalledProviders(dataDir, []install.LockedProvider{good, changed}, SchemaCache{}).Providers[0].Start(
		t.Context(),
		process.LaunchOptions{},
	)
	if _, missing := os.Stat(started); !errors.Is(err, install.ErrChanged) || missing == nil {
		t.Errorf("got %v, and %v", err, missing)
	}
}

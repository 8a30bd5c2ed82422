package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func init() {
	commands["engine"] = cmdEngine
	commands["program"] = cmdProgram
	commands["provider"] = cmdProvider
	commands["rsa-key"] = cmdRSAKey
	commands["server"] = cmdServer
}

// cmdRSAKey writes a new private key, for a provider that signs its requests.
func cmdRSAKey(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "rsa-key FILE")
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	ts.Check(err)
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), text, 0o600))
}

// cmdEngine puts a pinned engine first on PATH, and its executable's name in $ENGINE.
func cmdEngine(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "engine NAME")
	ts.Setenv("ENGINE", filepath.Base(putOnPath(ts, args[0])))
}

// cmdProgram puts a pinned program first on PATH.
func cmdProgram(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "program NAME")
	putOnPath(ts, args[0])
}

func putOnPath(ts *testscript.TestScript, name string) string {
	path, err := lab.InstallableProgram(name).InstallAndReturnPath()
	need(ts, err)
	prependToPath(ts, path)
	return path
}

// cmdProvider lets init install providers. $PLUGIN_DIR is the last one's folder, which
// Terraform 0.12 needs as -plugin-dir.
func cmdProvider(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 0, "provider TYPE[@VERSION]...")
	for _, name := range args {
		path, err := lab.InstallProviderIntoMirror(name)
		need(ts, err)
		ts.Setenv("PLUGIN_DIR", filepath.Dir(path))
	}
}

var servers = map[string]func(dir string) (*lab.TestServer, error){
	"demo":       func(string) (*lab.TestServer, error) { return lab.StartDemoProviderAPI(), nil },
	"azure":      lab.StartFakeAzureServer,
	"consul":     lab.StartConsul,
	"moto":       lab.StartMotoAWSMock,
	"kubernetes": lab.StartKubernetes,
	"nomad":      lab.StartNomad,
	"nomad-tls":  lab.StartNomadTLS,
	"postgresql": lab.StartPostgreSQL,
	"vault":      lab.StartVault,
}

// cmdServer starts an empty server for the rest of the script, and sets the input variables
// endpoint and token. The server's files are in $SERVER_DIR.
func cmdServer(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1 && servers[args[0]] != nil, "server azure|consul|demo|kubernetes|moto|nomad|nomad-tls|postgresql|vault")
	dir := filepath.Join(ts.Getenv("WORK"), ".servers", args[0])
	server, err := servers[args[0]](dir)
	need(ts, err)
	ts.Defer(server.Stop)
	setVariables(ts, server.EndpointAndTokenEnvVars())
	ts.Setenv("SERVER_DIR", dir)
}

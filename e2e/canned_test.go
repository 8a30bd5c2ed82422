package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["canned"] = cmdCanned
}

// cmdCanned stands in for a server that cannot be run here. It answers any request for /a/b with
// DIR/a/b.json, in which $URL is its own address, and sets the input variable endpoint.
func cmdCanned(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 0, "canned DIR ['HEADER: VALUE'...]")
	dir := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for _, header := range args[1:] {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		answer, err := os.ReadFile(filepath.Join(dir, path.Clean(r.URL.Path)+".json"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, strings.ReplaceAll(string(answer), "$URL", "http://"+r.Host))
	}))
	ts.Defer(server.Close)
	ts.Setenv("TF_VAR_endpoint", server.URL)
}

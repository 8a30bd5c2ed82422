package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/e2e/mock"
	"github.com/tfwitness/tfwitness/internal/lab"
)

func init() {
	commands["mock"] = cmdMock
}

const providersFile = `
terraform {
  required_providers {
    %[1]s = { source = "example.com/tfwitness/%[1]s", version = "1.0.0" }
  }
}

variable "endpoint" {}
variable "token" {}

provider "%[1]s" {
  endpoint = var.endpoint
  token    = var.token
}
`

// cmdMock starts the mock API, and adds the commands api and like-bare. Given a test provider, it
// also writes a providers.tf that points it at the API, and runs init.
func cmdMock(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) <= 1, "mock [legacy|modern]")
	api := mock.New(lab.Token)
	server := httptest.NewServer(api)
	ts.Defer(func() {
		api.Release()
		server.Close()
	})
	setVariables(ts, (&lab.TestServer{URL: server.URL}).EndpointAndTokenEnvVars())
	ts.SetCmd("api", func(ts *testscript.TestScript, neg bool, args []string) { cmdAPI(ts, api, neg, args) })
	ts.SetCmd("like-bare", func(ts *testscript.TestScript, neg bool, args []string) { cmdLikeBare(ts, api, neg, args) })

	if len(args) == 1 {
		cmdProvider(ts, false, args)
		ts.Check(os.WriteFile(ts.MkAbs("providers.tf"), fmt.Appendf(nil, providersFile, args[0]), 0o644))
		ts.Check(ts.Exec(ts.Getenv("ENGINE"), "init", "-no-color"))
	}
}

// cmdAPI switches the mock API's faults, and shows what it holds.
func cmdAPI(ts *testscript.TestScript, api *mock.API, neg bool, args []string) {
	usage(ts, !neg && len(args) > 0, "api VERB [ARG...]")
	is := func(verb string, operands int) bool { return args[0] == verb && len(args) == 1+operands }
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		return n
	}
	switch {
	case is("stores", 2):
		api.Add(mock.Rule{Calls: "PUT " + args[1], Store: mock.Filter(args[2])})
	case is("lags", 2):
		api.Add(mock.Rule{Calls: "GET " + args[1], Lag: number(args[2])})
	case is("answers", 3):
		api.Add(mock.Rule{Calls: args[1] + " " + args[2], Answer: mock.Filter(args[3])})
	case is("adds-header", 4):
		api.Add(mock.Rule{Calls: args[1] + " " + args[2], Header: http.Header{args[3]: {args[4]}}})
	case is("provokes", 3):
		api.Add(mock.Rule{Calls: args[1] + " " + args[2], Header: http.Header{"Provoke": {args[3]}}})
	case is("refuses", 3):
		api.Add(mock.Rule{Calls: args[1] + " " + args[2], Status: number(args[3])})
	case is("holds", 2):
		api.Add(mock.Rule{Calls: args[1] + " " + args[2], Hold: true})
	case is("awaits", 1):
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		ts.Check(api.AwaitHeld(ctx, number(args[1])))
	case is("releases", 0):
		api.Release()
	case is("mends", 0):
		api.Mend()
	case is("calls", 0):
		fmt.Fprintln(ts.Stdout(), strings.Join(api.Calls(), "\n"))
	case is("things", 0):
		ts.Check(json.NewEncoder(ts.Stdout()).Encode(api.Snapshot()))
	default:
		ts.Fatalf("unknown use of api: %q", args)
	}
}

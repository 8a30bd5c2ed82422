package relay_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/relay"
)

// started is a relay for this process, with what it has emitted.
type started struct {
	*relay.Relay
	mu        sync.Mutex
	exchanges []*traffic.HTTPExchange
}

func start(t *testing.T, provider, config string, env ...string) (*started, error) {
	s := &started{}
	var err error
	s.Relay, err = relay.Start(relay.Options{
		Profile: profile.BuiltinCatalog().ProviderProfile(provider).Relay, Config: providertest.ValueFromHCL(config), Dir: t.TempDir(), Env: env, PID: os.Getpid(),
		Emit: func(e *traffic.HTTPExchange) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.exchanges = append(s.exchanges, e)
		},
	})
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func mustStart(t *testing.T, provider, config string, env ...string) *started {
	t.Helper()
	s, err := start(t, provider, config, env...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// echo answers with the request's body and a link to itself.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s http://%s/next", body, r.Host)
}

func post(t *testing.T, client *http.Client, address, body string) string {
	t.Helper()
	response, err := client.Post(address, "text/plain", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func authorityOf(api *httptest.Server) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw}))
}

func TestDeclines(t *testing.T) {
	const address = `address = "http://127.0.0.1:1"`
	for name, test := range map[string]struct{ provider, config, env, want string }{
		"an unknown value":         {"nomad", `{ address = unknown }`, "", "not known yet"},
		"an unknown argument":      {"nomad", `{ ` + address + `, proxy = "p" }`, "", "its argument proxy"},
		"a nested argument":        {"helm", `{ kubernetes = [{ host = "https://127.0.0.1:1", config_path = "k" }] }`, "", "its argument kubernetes.config_path"},
		"an unsupported variable":  {"consul", `{ ` + address + ` }`, "CONSUL_HTTP_SSL=true", "CONSUL_HTTP_SSL"},
		"a socket":                 {"consul", `{ address = "unix:///run/consul" }`, "", "not an http or https address"},
		"no scheme":                {"nomad", `{ address = "127.0.0.1:1" }`, "", "not an http or https address"},
		"two schemes":              {"consul", `{ ` + address + `, scheme = "https" }`, "", "disagree"},
		"no argument to replace":   {"helm", `{ kubernetes = null }`, "KUBE_HOST=http://127.0.0.1:1", "no argument kubernetes.host"},
		"a missing authority":      {"nomad", `{ ` + address + `, ca_file = "none" }`, "", "authority cannot be read"},
		"a key that is no file":    {"nomad", `{ ` + address + `, key_file = "." }`, "", "regular file"},
		"half a client credential": {"nomad", `{ ` + address + `, key_pem = "k" }`, "", "client certificate cannot be read"},
		"a kubeconfig by default":  {"kubectl", `{ host = "https://127.0.0.1:1" }`, "", "needs load_config_file to be false"},
		"a kubeconfig on request":  {"kubectl", `{ host = "https://127.0.0.1:1" }`, "KUBE_LOAD_CONFIG_FILE=true", "needs load_config_file to be false"},
		"a flag that is neither":   {"nomad", `{ ` + address + ` }`, "NOMAD_SKIP_VERIFY=perhaps", "neither true nor false"},
	} {
		if _, err := start(t, test.provider, test.config, test.env); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAddressesAreChangedOnTheWay(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(echo))
	defer api.Close()
	for provider, test := range map[string]struct {
		argument       string
		linksRewritten bool
	}{"nomad": {"address", false}, "rancher2": {"api_url", true}} {
		r := mustStart(t, provider, fmt.Sprintf(`{ %s = %q }`, test.argument, api.URL))
		own := r.Config.GetAttr(test.argument).AsString()
		want := fmt.Sprintf("200 %s %s/next", api.URL, map[bool]string{false: api.URL, true: own}[test.linksRewritten])
		if got := post(t, http.DefaultClient, own+"/a?b=c", own); got != want {
			t.Errorf("%s: got %q, want %q", provider, got, want)
		}
		r.Close()
		if e := r.exchanges[0]; e.Target != "/a?b=c" || string(e.Request.Body) != api.URL || string(e.Response.Body) != api.URL+" "+api.URL+"/next" ||
			e.Response.Partial {
			t.Errorf("%s: emitted %+v", provider, e)
		}
	}
}

func TestTheAPIIsVerifiedAsTheProviderWould(t *testing.T) {
	api := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	api.Config.ErrorLog = log.New(io.Discard, "", 0)
	api.StartTLS()
	defer api.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, []byte(authorityOf(api)), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ arguments, env, want string }{
		"an unknown authority":  {"insecure_https = false", "", "502"},
		"its own authority":     {"insecure_https = false", "CONSUL_CACERT=" + file, "200"},
		"verification left out": {"insecure_https = true", "", "200"},
	} {
		r := mustStart(t, "consul", fmt.Sprintf(`{ address = %q, scheme = "https", %s }`, api.Listener.Addr(), test.arguments), test.env)
		if got := post(t, http.DefaultClient, r.Config.GetAttr("address").AsString(), ""); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
		r.Close()
		if r.Config.GetAttr("scheme").AsString() != "http" || r.Config.GetAttr("insecure_https").True() || len(r.exchanges) != 1 {
			t.Errorf("%s: the provider gets %#v, and %d exchanges were emitted", name, r.Config, len(r.exchanges))
		}
	}
}

func TestAStreamFlowsThroughOverTLS(t *testing.T) {
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "first event\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer api.Close()
	r := mustStart(t, "helm", fmt.Sprintf(`{ kubernetes = { host = %q, cluster_ca_certificate = %q } }`, api.URL, authorityOf(api)))
	given, roots := r.Config.GetAttr("kubernetes"), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(given.GetAttr("cluster_ca_certificate").AsString()))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Get(given.GetAttr("host").AsString() + "/pods?watch=true")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if line, _ := bufio.NewReader(response.Body).ReadString('\n'); line != "first event\n" || response.TLS == nil {
		t.Errorf("got %q, over TLS %t", line, response.TLS != nil)
	}
	r.Close()
	if len(r.exchanges) != 1 || !r.exchanges[0].Response.Partial {
		t.Errorf("emitted %+v", r.exchanges)
	}
}

func TestRestore(t *testing.T) {
	const api = "https://127.0.0.1:1"
	r := mustStart(t, "nomad", `{ address = "`+api+`" }`)
	response := func(address string) []byte {
		state := cty.ObjectVal(map[string]cty.Value{"links": cty.ListVal([]cty.Value{cty.StringVal(address + "/a")}), "n": cty.NumberIntVal(1)})
		packed, _ := msgpack.Marshal(state, state.Type())
		encoded, _ := proto.Marshal(&pb.ApplyResponse{
			State: &pb.DynamicValue{
				Msgpack: packed,
			},
			Private:     []byte(`{"at":"` + address + `"}`),
			Diagnostics: []*pb.Diagnostic{providertest.WarningDiagnostic(nil, "slow", address)},
		})
		return encoded
	}
	if got := r.ReplaceRelayAddressWithAPIAddress(protocol.Apply, response(r.Config.GetAttr("address").AsString())); string(got) != string(response(api)) {
		t.Errorf("got %q", got)
	}
}

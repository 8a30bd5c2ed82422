package lab

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
)

// fakeAzure is a fake of Azure Resource Manager, Microsoft Graph and their login service. It stores what is written,
// but drops the fields managedBy and description, and answers each write with a deprecation header.
type fakeAzure struct {
	mu      sync.Mutex
	objects map[string]map[string]any
}

// StartFakeAzureServer starts a fake Azure on loopback. It writes the CA certificate that clients must trust to dir/ca.pem.
func StartFakeAzureServer(dir string) (*TestServer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	listening := httptest.NewTLSServer(&fakeAzure{objects: map[string]map[string]any{}})
	server := &TestServer{URL: listening.URL, dir: dir, stops: []func(){listening.Close}}
	if err := server.writeFile("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listening.Certificate().Raw}))); err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

func (m *fakeAzure) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	key := strings.ToLower(r.URL.Path)
	answer := m.objects[key]
	switch {
	case strings.HasPrefix(key, "/metadata"):
		answer = azureEndpointMetadata("https://" + r.Host)
	case strings.HasSuffix(key, "/token"):
		claims := base64.RawURLEncoding.EncodeToString([]byte(`{"oid":"00000000-0000-0000-0000-000000000001"}`))
		answer = map[string]any{"access_token": "e30." + claims + "." + Token, "token_type": "Bearer", "expires_in": 3600}
	case strings.HasSuffix(key, "/providers"):
		answer = map[string]any{"value": []string{}}
	case r.Method == http.MethodPut && json.NewDecoder(r.Body).Decode(&answer) == nil:
		answer["id"], answer["name"] = r.URL.Path, path.Base(r.URL.Path)
		m.storeObject(w, key, answer)
	case r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&answer) == nil:
		id := fmt.Sprintf("00000000-0000-0000-0001-%012d", len(m.objects))
		answer["id"] = id
		m.storeObject(w, key+"/"+id, answer)
		w.WriteHeader(http.StatusCreated)
	case answer == nil:
		w.WriteHeader(http.StatusNotFound)
		answer = map[string]any{"error": map[string]string{"code": "NotFound"}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (m *fakeAzure) storeObject(w http.ResponseWriter, key string, object map[string]any) {
	delete(object, "managedBy")
	delete(object, "description")
	m.objects[key] = object
	w.Header().Set("Azure-Deprecating", "This API version will retire on 2030-01-01")
}

// azureEndpointMetadata returns the answer of Azure's metadata endpoint, with every service pointed at one address.
func azureEndpointMetadata(address string) map[string]any {
	return map[string]any{
		"name": "lab", "resourceManager": address + "/", "microsoftGraphResourceId": address + "/",
		"authentication": map[string]any{"loginEndpoint": address, "audiences": []string{address}, "tenant": "common", "identityProvider": "AAD"},
		"suffixes":       map[string]string{"storage": "localhost", "keyVaultDns": "localhost"},
	}
}

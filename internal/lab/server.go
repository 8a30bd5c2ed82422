package lab

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tfwitness/tfwitness/examples/demo/api"
)

// Token is the password or access token of every test server that needs one.
const Token = "lab-test-token"

const startLimit = 3 * time.Minute

// TestServer is a temporary API server for tests, such as Vault. It starts without data and listens on loopback.
type TestServer struct {
	// URL is the server's base address, such as http://127.0.0.1:8200.
	URL string

	dir   string
	tls   *tls.Config
	stops []func()
}

// EndpointAndTokenEnvVars returns the TF_VAR_endpoint and TF_VAR_token entries that point a test configuration at this
// server.
func (s *TestServer) EndpointAndTokenEnvVars() []string {
	return []string{"TF_VAR_endpoint=" + s.URL, "TF_VAR_token=" + Token}
}

// Stop ends the server's processes and waits for them.
func (s *TestServer) Stop() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
	s.stops = nil
}

// StartDemoProviderAPI starts the fake HTTP API that the example provider in examples/demo talks to.
func StartDemoProviderAPI() *TestServer {
	server := httptest.NewServer(api.New())
	return &TestServer{URL: server.URL, stops: []func(){server.Close}}
}

// startServer installs a server program and calls launch with its executable and three free ports. It leaves
// nothing running if launch fails.
func startServer(program InstallableProgram, dir string, launch func(s *TestServer, executable string, ports []string) error) (*TestServer, error) {
	executable, err := program.InstallAndReturnPath()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	home, err := testToolsInstallDir()
	if err != nil {
		return nil, err
	}
	server := &TestServer{dir: dir}
	// Hold a file lock until the server is listening, so that another test cannot pick the same free ports.
	err = withFileLock(filepath.Join(home, "ports.lock"), func() error {
		ports, err := findFreeLoopbackPorts(3)
		if err != nil {
			return err
		}
		return launch(server, executable, ports)
	})
	if err != nil {
		server.Stop()
		return nil, err
	}
	return server, nil
}

// findFreeLoopbackPorts returns unused loopback ports. It picks ports below the kernel's ephemeral range, because an
// outgoing connection could take an ephemeral port before the server binds it.
func findFreeLoopbackPorts(count int) ([]string, error) {
	var ports []string
	for port := 24000; port < 30000 && len(ports) < count; port++ {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			listener.Close()
			ports = append(ports, strconv.Itoa(port))
		}
	}
	if len(ports) < count {
		return nil, errors.New("no free port on loopback")
	}
	return ports, nil
}

// startProcessAndAwaitURLs starts a process and waits until each of readyURLs answers 200.
func (s *TestServer) startProcessAndAwaitURLs(readyURLs []string, executable string, args ...string) error {
	isReady := func() bool {
		return !slices.ContainsFunc(readyURLs, func(url string) bool { return !s.respondsOK(url) })
	}
	return s.startProcessAndAwaitReady(isReady, os.Kill, executable, args...)
}

// startProcessAndAwaitReady starts a process and waits until isReady returns true. When s.Stop is called later, it ends
// the process by sending it the signal stop.
func (s *TestServer) startProcessAndAwaitReady(isReady func() bool, stop os.Signal, executable string, args ...string) error {
	name := filepath.Base(executable)
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(executable, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1"}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	s.stops = append(s.stops, func() {
		_ = cmd.Process.Signal(stop)
		<-exited
	})

	deadline := time.After(startLimit)
	for !isReady() {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not become ready:\n%s", name, output[max(0, len(output)-4000):])
	}
	return nil
}

func (s *TestServer) respondsOK(url string) bool {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Authorization", "Bearer "+Token)
	client := http.Client{
		Timeout:   10 * time.Second,
		Transport: &http.Transport{TLSClientConfig: s.tls, DisableKeepAlives: true},
	}
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (s *TestServer) writeFile(name, content string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600)
}

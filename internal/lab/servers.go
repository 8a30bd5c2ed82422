package lab

import (
	"errors"
	"fmt"
	"path/filepath"
)

// StartVault starts a Vault in development mode, with its files in dir.
func StartVault(dir string) (*TestServer, error) {
	return startServer(Vault, dir, func(s *TestServer, vault string, ports []string) error {
		s.URL = "http://127.0.0.1:" + ports[0]
		// Wait until the secrets engine at secret/ responds, because mounting it is the last step of starting Vault's
		// development server.
		return s.startProcessAndAwaitURLs([]string{s.URL + "/v1/secret/config"}, vault, "server", "-dev", "-dev-no-store-token",
			"-dev-root-token-id="+Token, "-dev-listen-address=127.0.0.1:"+ports[0])
	})
}

// StartKubernetes starts a kube-apiserver and its etcd, with their files in dir. It writes the CA certificate that
// clients must trust to dir/ca.pem.
func StartKubernetes(dir string) (*TestServer, error) {
	return startServer(KubeAPIServer, dir, func(s *TestServer, apiserver string, ports []string) error {
		s.URL = "https://127.0.0.1:" + ports[0]
		store, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
		if err := errors.Join(s.issueCertificates(), s.writeFile("tokens.csv", Token+",lab,lab,system:masters\n")); err != nil {
			return err
		}
		err := s.startProcessAndAwaitURLs([]string{store + "/health"}, filepath.Join(filepath.Dir(apiserver), "etcd"),
			"--name=lab", "--data-dir=etcd", "--initial-cluster=lab="+peer,
			"--listen-client-urls="+store, "--advertise-client-urls="+store,
			"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer)
		if err != nil {
			return err
		}
		return s.startProcessAndAwaitURLs([]string{s.URL + "/readyz", s.URL + "/api/v1/namespaces/default"}, apiserver,
			"--etcd-servers="+store, "--secure-port="+ports[0],
			"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
			"--tls-cert-file=server.pem", "--tls-private-key-file=server-key.pem",
			"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
			"--service-account-key-file=server.pem", "--service-account-signing-key-file=server-key.pem",
			"--service-account-issuer="+s.URL, "--service-cluster-ip-range=10.96.0.0/16",
			// Disable two Kubernetes admission plugins that depend on controllers, because this test cluster runs no
			// controller manager.
			"--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection")
	})
}

// nomadConfig configures a Nomad server that makes no outside connections. Nomad's client mode is off, so Nomad does
// not query cloud metadata services, and the address given for Consul is a closed port.
const nomadConfig = `
data_dir             = %q
bind_addr            = "127.0.0.1"
disable_update_check = true

advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}
ports {
  http = %s
  rpc  = %s
  serf = %s
}
server {
  enabled          = true
  bootstrap_expect = 1
}
consul {
  address          = "127.0.0.1:1"
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
tls {
  http                = %t
  verify_https_client = true
  ca_file             = "ca.pem"
  cert_file           = "server.pem"
  key_file            = "server-key.pem"
}
`

// StartNomad starts a Nomad server on plain HTTP, with its files in dir.
func StartNomad(dir string) (*TestServer, error) { return startNomad(dir, "http") }

// StartNomadTLS starts a Nomad server that demands mutual TLS.
// A client needs ca.pem, client.pem and client-key.pem from dir.
func StartNomadTLS(dir string) (*TestServer, error) { return startNomad(dir, "https") }

func startNomad(dir, scheme string) (*TestServer, error) {
	return startServer(Nomad, dir, func(s *TestServer, nomad string, ports []string) error {
		s.URL = scheme + "://127.0.0.1:" + ports[0]
		config := fmt.Sprintf(nomadConfig, filepath.Join(dir, "data"), ports[0], ports[1], ports[2], scheme == "https")
		if err := errors.Join(s.issueCertificates(), s.writeFile("nomad.hcl", config)); err != nil {
			return err
		}
		return s.startProcessAndAwaitURLs([]string{s.URL + "/v1/jobs"}, nomad, "agent", "-config=nomad.hcl")
	})
}

// StartMotoAWSMock starts moto, which stands in for AWS, with its files in dir.
func StartMotoAWSMock(dir string) (*TestServer, error) {
	return startServer(Moto, dir, func(s *TestServer, moto string, ports []string) error {
		s.URL = "http://127.0.0.1:" + ports[0]
		return s.startProcessAndAwaitURLs([]string{s.URL + "/moto-api/"}, moto, "-H", "127.0.0.1", "-p", ports[0])
	})
}

// consulConfig configures a single in-memory Consul server that joins no cluster, with its DNS, gRPC and WAN
// listeners off.
const consulConfig = `
bind_addr            = "127.0.0.1"
client_addr          = "127.0.0.1"
disable_update_check = true

ports {
  http     = %s
  server   = %s
  serf_lan = %s
  serf_wan = -1
  dns      = -1
  grpc     = -1
}
`

// StartConsul starts a Consul server without access control, with its files in dir.
func StartConsul(dir string) (*TestServer, error) {
	return startServer(Consul, dir, func(s *TestServer, consul string, ports []string) error {
		s.URL = "http://127.0.0.1:" + ports[0]
		if err := s.writeFile("consul.hcl", fmt.Sprintf(consulConfig, ports[0], ports[1], ports[2])); err != nil {
			return err
		}
		// Wait for a consistent read, which succeeds only once Consul has elected a leader.
		return s.startProcessAndAwaitURLs([]string{s.URL + "/v1/catalog/nodes?consistent"}, consul, "agent", "-dev", "-config-file=consul.hcl")
	})
}

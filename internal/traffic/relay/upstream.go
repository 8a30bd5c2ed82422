package relay

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-rootcerts"
	"golang.org/x/net/http/httpproxy"
)

// realAPIEndpoint returns the URL of the API that the provider is configured to connect to.
func (s providerConnectionSettings) realAPIEndpoint() (*url.URL, error) {
	address := s.valueOfFirstSetArgumentOrEnvVar(s.profile.Endpoint)
	scheme := s.valueOfFirstSetArgumentOrEnvVar(s.profile.Scheme)
	if len(s.profile.Scheme) > 0 && !strings.Contains(address, "://") {
		address = cmp.Or(scheme, "http") + "://" + address
	}
	endpoint, err := url.Parse(address)
	switch {
	case err != nil || endpoint.Host == "" || !slices.Contains([]string{"http", "https"}, endpoint.Scheme):
		return nil, errors.New("its endpoint is not an http or https address")
	case scheme == "https" && endpoint.Scheme != scheme:
		return nil, errors.New("its endpoint and its scheme disagree")
	}
	return endpoint, nil
}

// httpTransport returns an HTTP transport with the TLS and proxy settings that the provider itself would use.
func (s providerConnectionSettings) httpTransport() (*http.Transport, error) {
	secure, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	variable := func(name string) string { return cmp.Or(s.env.Get(name), s.env.Get(strings.ToLower(name))) }
	proxyFor := (&httpproxy.Config{HTTPProxy: variable("HTTP_PROXY"), HTTPSProxy: variable("HTTPS_PROXY"), NoProxy: variable("NO_PROXY")}).ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = secure
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) }
	return transport, nil
}

func (s providerConnectionSettings) tlsConfig() (*tls.Config, error) {
	if err := s.checkTLSFilesAreRegularFiles(); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.valueOfFirstSetArgumentOrEnvVar(s.profile.ServerName)}
	var err error
	if insecure := s.valueOfFirstSetArgumentOrEnvVar(s.profile.Insecure); insecure != "" {
		if config.InsecureSkipVerify, err = strconv.ParseBool(insecure); err != nil {
			return nil, errors.New("its setting for skipping verification is neither true nor false")
		}
	}
	authorities := &rootcerts.Config{
		CAFile:        s.filePathFromSetting(s.profile.CAFile),
		CACertificate: []byte(s.valueOfFirstSetArgumentOrEnvVar(s.profile.CAPEM)),
		CAPath:        s.filePathFromSetting(s.profile.CADir),
	}
	if rootcerts.ConfigureTLS(config, authorities) != nil {
		return nil, errors.New("its certificate authority cannot be read")
	}
	if config.RootCAs == nil {
		config.RootCAs = s.systemCACertificates()
	}
	certificate, certificateErr := s.readPEM(s.profile.CertFile, s.profile.CertPEM)
	key, keyErr := s.readPEM(s.profile.KeyFile, s.profile.KeyPEM)
	if certificateErr == nil && keyErr == nil && len(certificate)+len(key) == 0 {
		return config, nil
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, errors.New("its client certificate cannot be read")
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// systemCACertificates returns the system's CA certificates, plus those named by SSL_CERT_FILE and SSL_CERT_DIR in the
// provider's environment. On macOS and Windows, Go ignores both variables. There this function returns nil, which makes
// crypto/tls use the system's certificates.
func (s providerConnectionSettings) systemCACertificates() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil || runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return nil
	}
	files := []string{s.filePathFromSetting([]string{"SSL_CERT_FILE"})}
	for _, dir := range filepath.SplitList(s.env.Get("SSL_CERT_DIR")) {
		inDir, _ := filepath.Glob(filepath.Join(dir, "*"))
		files = append(files, inDir...)
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			certificates, _ := os.ReadFile(file) // Skip an unreadable file, as crypto/x509 does.
			pool.AppendCertsFromPEM(certificates)
		}
	}
	return pool
}

package tap

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hashicorp/go-rootcerts"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// upstream is the real API, and how the provider would have reached it.
type upstream struct {
	endpoint *url.URL
	tls      *tls.Config
}

// providerSettings reads settings as the provider does. Its errors quote no value.
type providerSettings struct {
	profile *profile.Relay
	config  cty.Value
	// dir is the provider's working folder.
	dir string
	env environ.Environ
}

func (s providerSettings) upstream() (upstream, error) {
	if !compare.Present(s.config) || !s.config.IsWhollyKnown() {
		return upstream{}, errors.New("its configuration is not known yet")
	}
	for name, value := range s.config.Elements() {
		if !compare.IsEmpty(value) && !s.profile.Knows(name.AsString()) {
			return upstream{}, fmt.Errorf("the relay does not know its argument %s", name.AsString())
		}
	}
	if t := s.config.Type(); !t.HasAttribute(s.profile.Endpoint[0]) || t.AttributeType(s.profile.Endpoint[0]) != cty.String {
		return upstream{}, fmt.Errorf("it has no argument %s", s.profile.Endpoint[0])
	}
	endpoint, err := url.Parse(s.text(s.profile.Endpoint))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return upstream{}, errors.New("its endpoint is not an http or https address")
	}
	secure, err := s.tlsConfig()
	return upstream{endpoint, secure}, err
}

func (s providerSettings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.text(s.profile.ServerName)}
	var err error
	if insecure := s.text(s.profile.Insecure); insecure != "" {
		if config.InsecureSkipVerify, err = strconv.ParseBool(insecure); err != nil {
			return nil, errors.New("its setting for skipping verification is neither true nor false")
		}
	}
	authorities := &rootcerts.Config{CAFile: s.path(s.profile.CAFile), CACertificate: []byte(s.text(s.profile.CAPEM)), CAPath: s.path(s.profile.CADir)}
	if rootcerts.ConfigureTLS(config, authorities) != nil {
		return nil, errors.New("its certificate authority cannot be read")
	}
	certificate, certificateErr := s.pem(s.profile.CertFile, s.profile.CertPEM)
	key, keyErr := s.pem(s.profile.KeyFile, s.profile.KeyPEM)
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

// text returns the setting from the first source that has it.
func (s providerSettings) text(sources profile.Sources) string {
	for _, source := range sources {
		if profile.IsVariable(source) {
			if value := s.env.Get(source); value != "" {
				return value
			}
		} else if value := compare.Follow(s.config, cty.GetAttrPath(source)); !value.IsNull() && value.Type().IsPrimitiveType() {
			return compare.Text(value)
		}
	}
	return ""
}

func (s providerSettings) path(sources profile.Sources) string {
	path := s.text(sources)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

func (s providerSettings) pem(file, inline profile.Sources) ([]byte, error) {
	if path := s.path(file); path != "" {
		return os.ReadFile(path)
	}
	return []byte(s.text(inline)), nil
}

package recorder_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
	"github.com/tfwitness/tfwitness/internal/traffic/traffictest"
)

func warned(instance *record.ProviderProcess, second int, text string) *traffic.HTTPExchange {
	e := traffictest.ExchangeFromText(instance, second, text)
	e.Response.Header.Set("Warning", `299 - "careful"`)
	return e
}

func TestAPolledWarningIsKeptOnce(t *testing.T) {
	for text, want := range map[string]int{"GET /a": 1, "PUT /a": 2} {
		instance, r := traffictest.FakeProviderInstance(), recorder.New(profile.BuiltinCatalog(), &redact.Secrets{})
		r.Add(warned(instance, 1, text))
		r.Add(warned(instance, 2, text))
		if warnings, _ := r.Warnings(); len(warnings) != want {
			t.Errorf("%s twice gives %d warnings, want %d", text, len(warnings), want)
		}
	}
}

func TestCredentialsAreLearntAndNotKept(t *testing.T) {
	secrets := &redact.Secrets{}
	r := recorder.New(profile.BuiltinCatalog(), secrets)
	e := warned(traffictest.FakeProviderInstance(), 1, `POST /login -> {"client_token":"issued-12345678","token_ttl":"3600"}`)
	e.Request.Header.Set("X-Vault-Token", "sent-in-a-header")
	e.Request.Header.Set("X-Amz-Acl", "private")
	r.Add(e)
	if got := secrets.MaskSecretsInText("sent-in-a-header issued-12345678 3600"); got != redact.Mask+" "+redact.Mask+" 3600" {
		t.Errorf("scrubbed to %q", got)
	}
	if header := r.CapturedExchanges().Exchanges[0].Request.Header; len(header) != 1 || header.Get("X-Amz-Acl") != "private" {
		t.Errorf("kept %v", header)
	}
}

func TestBudgets(t *testing.T) {
	instance, r := traffictest.FakeProviderInstance(), recorder.New(profile.BuiltinCatalog(), &redact.Secrets{})
	large := []byte(strings.Repeat("\x00", 3<<20))
	r.Add(traffictest.ExchangeFromText(instance, 1, "PUT /first"))
	for second := 2; second <= 8; second++ {
		e := warned(instance, second, "GET /"+strings.Repeat("a", second))
		e.Response.Body = large
		r.Add(e)
	}
	capture := r.CapturedExchanges()
	if len(capture.Exchanges) != 6 || !capture.WritesSince.IsZero() || !capture.ReadsSince.Equal(traffictest.UnixTimeFromSeconds(3)) {
		t.Errorf("%d exchanges, writes since %v, reads since %v", len(capture.Exchanges), capture.WritesSince, capture.ReadsSince)
	}
	if warnings, overflowed := r.Warnings(); len(warnings) != 5 || !overflowed {
		t.Errorf("%d warnings, overflowed %t", len(warnings), overflowed)
	}
}

func TestSaw(t *testing.T) {
	instance, r := traffictest.FakeProviderInstance(), recorder.New(profile.BuiltinCatalog(), &redact.Secrets{})
	r.Add(traffictest.ExchangeFromText(instance, 1, "GET /a"))
	for provider, want := range map[*record.Provider]bool{instance.Provider: true, {Source: "a/b/silent"}: false, {Source: "a/b/helm"}: true} {
		if r.CanObserveAPIWarningsOfProvider(provider) != want {
			t.Errorf("%s: want %t", provider.Source, want)
		}
	}
}

func TestARequestAloneShowsNoWarning(t *testing.T) {
	instance := traffictest.FakeProviderInstance()
	r := recorder.New(profile.BuiltinCatalog(), &redact.Secrets{})
	request := traffictest.ExchangeFromText(instance, 1, "PUT /a")
	request.Status = 0
	r.Add(request)
	if r.CanObserveAPIWarningsOfProvider(instance.Provider) {
		t.Error("its warnings count as watched")
	}
}

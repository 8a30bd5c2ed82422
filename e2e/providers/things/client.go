// Package things is what the test providers share: a client for the mock API, and ways to misbehave.
package things

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/logging"
)

// ErrNotFound means that the API has no thing of that name.
var ErrNotFound = errors.New("no such thing")

// Client is one provider configuration's view of the API.
type Client struct {
	Endpoint string
	Token    string
	// Prefix goes before each name, which tells the things of one alias from another's.
	Prefix string
	// Quiet keeps exchanges out of the provider's log.
	Quiet bool
}

// Call sends request as JSON unless it is nil, and decodes the answer unless answer is nil.
// Like many real calls it runs to its end after the engine has asked it to stop.
func (c *Client) Call(ctx context.Context, method, name string, request, answer any) error {
	record("calls %s", c.Endpoint)
	defer context.AfterFunc(ctx, func() { record("asked to stop %s %s", method, name) })()
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return err
		}
	}
	httpRequest, err := http.NewRequestWithContext(context.WithoutCancel(ctx), method, c.Endpoint+"/things/"+c.Prefix+name, &body)
	if err != nil {
		return err
	}
	httpRequest.Header.Set("Authorization", "Bearer "+c.Token)
	httpRequest.Header.Set("Content-Type", "application/json")
	transport := http.DefaultTransport
	if !c.Quiet {
		transport = logging.NewLoggingHTTPTransport(transport)
	}
	response, err := transport.RoundTrip(httpRequest)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	misbehave(response.Header.Get("Provoke"))

	switch {
	case response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case response.StatusCode != http.StatusOK:
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s: %s", method, name, response.Status, bytes.TrimSpace(text))
	case answer == nil:
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

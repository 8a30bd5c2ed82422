package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

var errNotFound = errors.New("not found")

type client struct {
	endpoint string
	http     *http.Client
}

// call sends an object, if there is one, and returns the object that the API answered with.
func call[T any](ctx context.Context, c *client, method, path string, object *T) (*T, error) {
	var body bytes.Buffer
	if object != nil {
		if err := json.NewEncoder(&body).Encode(object); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
		answer := new(T)
		return answer, json.NewDecoder(response.Body).Decode(answer)
	case http.StatusNoContent:
		return nil, nil
	case http.StatusNotFound:
		return nil, errNotFound
	}
	return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
}

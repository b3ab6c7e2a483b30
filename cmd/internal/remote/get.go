package remote

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// Get opens the body of a route that streams. Empty parameters are left out.
func (c Client) Get(ctx context.Context, route, accept string, parameters map[string]string) (io.ReadCloser, error) {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+route+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	if err := c.authorize(request); err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // the status is reported in any case
	return nil, c.parse(route, response, body, nil)
}

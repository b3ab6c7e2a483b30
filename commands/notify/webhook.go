// Package notify tells the operator's webhook when something needs a person.
package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	minSecret = 16
	patience  = 10 * time.Second
)

// Webhook is where notices go. Without a URL there are none.
type Webhook struct {
	URL, Secret string
}

// Check refuses a webhook that could not be used.
func (w *Webhook) Check() error {
	if w.URL == "" {
		return nil
	}
	if u, err := url.Parse(w.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return errors.New("--notify-url must be an http or https URL")
	}
	if len(w.Secret) < minSecret {
		return fmt.Errorf("--notify-url needs WARDROOM_NOTIFY_SECRET, of at least %d characters, to sign with", minSecret)
	}
	return nil
}

// Notice is a job and its request's body. It holds nothing that an agent wrote,
// so it leaks no work, and a chat that shows it cannot be made to ping or link.
type Notice struct {
	// ID is the event's, and the same on every try.
	ID        string       `json:"id"`
	Type      string       `json:"type" river:"unique"`
	At        time.Time    `json:"at"`
	Workspace id.Workspace `json:"workspace_id,omitempty" river:"unique"`
	Subject   string       `json:"subject_id,omitempty" river:"unique"`
	Agent     id.Agent     `json:"agent_id,omitempty"`
	Text      string       `json:"text"`
}

// Kind names the job.
func (Notice) Kind() string { return "notify" }

// A redirect would turn the POST into a GET, and pass for a delivery.
var client = &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Deliver works a job. River repeats one that fails, at growing intervals.
func (w *Webhook) Deliver(ctx context.Context, job *river.Job[Notice]) error {
	return w.post(ctx, job.Args)
}

func (w *Webhook) post(ctx context.Context, n Notice) error {
	if w.URL == "" {
		return errors.New("the server was started without --notify-url")
	}
	body, err := es.Marshal(n)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(w.Secret))
	mac.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which is often a secret itself
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}

// Tested is the result of notify.test.
type Tested struct {
	Status string `json:"status"`
}

// Test posts a notice now.
func (w *Webhook) Test(ctx context.Context, by es.Caller, _ struct{}) (Tested, error) {
	if err := w.post(ctx, Notice{ID: by.Call, Type: "test", At: time.Now().UTC(), Text: "Wardroom can reach you here."}); err != nil {
		return Tested{}, errUndelivered.Withf("the webhook was not reached: %s", err)
	}
	return Tested{"delivered"}, nil
}

var errUndelivered = es.Refusal("not_delivered", "the webhook was not reached")

package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

const tlsHost = "wardroom.test"

// tlsIssue writes a new certificate, and returns a client that trusts only that.
func tlsIssue(t *testing.T, files app.TLSConfig) *http.Client {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{tlsHost}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certificate, trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), x509.NewCertPool()
	require.NoError(t, os.WriteFile(files.Cert, certificate, 0o600))
	require.NoError(t, os.WriteFile(files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	trusted.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: tlsHost}}}
}

func TestHTTPSServesCallsAndTakesARenewedCertificate(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	files := app.TLSConfig{Addr: "127.0.0.1:0", Cert: filepath.Join(folder, "cert.pem"), Key: filepath.Join(folder, "key.pem")}
	first := tlsIssue(t, files)
	n := start(t, func(c *app.Config) { c.TLS = files })
	calls := func(over *http.Client) bool {
		r := n.operator(t).with("Host", tlsHost).request(t.Context(), http.MethodPost, "/mcp", toolCall("list_tickets", `{}`))
		r.URL.Scheme, r.URL.Host, _ = strings.Cut(n.TLSURL, "://")
		got, err := over.Do(r)
		return err == nil && got.Body.Close() == nil && got.StatusCode == http.StatusOK
	}
	require.True(t, calls(first))
	renewed := tlsIssue(t, files)
	require.Eventually(t, func() bool { return calls(renewed) }, time.Minute, 200*time.Millisecond)
	require.False(t, calls(first))

	for saying, wrong := range map[string]app.TLSConfig{
		"needs both":             {Addr: files.Addr, Cert: files.Cert},
		"may have been switched": {Addr: files.Addr, Cert: files.Key, Key: files.Cert},
	} {
		_, err := app.Start(t.Context(), app.Config{Data: t.TempDir(), Addr: "127.0.0.1:0", TLS: wrong})
		require.ErrorContains(t, err, saying)
	}
}

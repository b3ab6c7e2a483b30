package proxy

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/egress"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

func TestTLSIsTunnelledOnlyToAllowedHosts(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer site.Close()
	for _, allowed := range []string{"127.0.0.1", "other.test"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		go egress.Proxy{Dial: Proxy{Egress: rig.Egress{Hosts: []string{allowed}}}.dial}.Serve(t.Context(), listener)
		transport := site.Client().Transport.(*http.Transport).Clone()
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
		response, err := (&http.Client{Transport: transport}).Get(site.URL)
		if allowed == "other.test" {
			require.ErrorContains(t, err, "Forbidden")
			continue
		}
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusTeapot, response.StatusCode)
	}
}

func TestAnAllowedNameCannotLeadToThisHost(t *testing.T) {
	p := Proxy{Egress: rig.Egress{Hosts: []string{"a.test", "localhost"}}, ServerPort: "9030"}
	to := netip.MustParseAddrPort
	require.NoError(t, p.check("a.test", to("192.0.2.1:9030")))
	require.NoError(t, p.check("localhost", to("[::1]:3000")))
	require.ErrorIs(t, p.check("localhost", to("127.0.0.1:9030")), errOwnPort)
	for _, address := range []string{"127.0.0.1:80", "[::ffff:127.0.0.1]:80", "0.0.0.0:80", "[fe80::1]:80"} {
		require.ErrorIs(t, p.check("a.test", to(address)), errThisHost)
	}
}

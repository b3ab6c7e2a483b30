package address

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestZoneOf(t *testing.T) {
	for zone, all := range map[Zone]string{
		Host:    "127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 64:ff9b::7f00:1",
		Link:    "169.254.7.7 fe80::1%eth0 ::ffff:169.254.7.7",
		Private: "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 fec0::1%eth0 224.0.0.1 255.255.255.255 0.1.2.3 2002:a00:1::",
		Public:  "172.32.0.1 100.128.0.1 2600::1 64:ff9b::ac20:1",
	} {
		for text := range strings.FieldsSeq(all) {
			require.Equal(t, zone, ZoneOf(netip.MustParseAddr(text)), text)
		}
	}
}

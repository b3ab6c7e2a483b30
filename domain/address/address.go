// Package address says where an IP address leads, for whatever connects to a
// destination that someone else chose.
package address

import (
	"net/netip"
	"slices"
)

// Zone is how far an address reaches.
type Zone int

// The zones, from the nearest.
const (
	Host Zone = iota
	// Link is where clouds keep their metadata services.
	Link
	// Private is every other address that is not on the internet.
	Private
	Public
)

var (
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
		netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2001::/32"), netip.MustParsePrefix("2002::/16"),
		netip.MustParsePrefix("fec0::/10"),
	}
)

// ZoneOf classifies an address. An IPv4 address inside an IPv6 one counts as itself.
func ZoneOf(ip netip.Addr) Zone {
	if ip = ip.WithZone("").Unmap(); nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	switch {
	case ip.IsLoopback() || ip.IsUnspecified():
		return Host
	case ip.IsLinkLocalUnicast():
		return Link
	case ip.IsPrivate() || !ip.IsGlobalUnicast() || slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(ip) }):
		return Private
	}
	return Public
}

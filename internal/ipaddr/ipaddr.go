// Package ipaddr gives one spelling to the ways in which a director writes an IP address.
package ipaddr

import (
	"math/big"
	"net/netip"
	"strings"
)

// Canonical takes an address as a record has it, where IPv6 may be written in full, or as ip_addresses has it: a
// decimal number, or a prefix. Other text comes back as it is.
func Canonical(text string) string {
	host, _, _ := strings.Cut(text, "/")
	if strings.Contains(host, ":") {
		if address, err := netip.ParseAddr(host); err == nil {
			return address.String()
		}
		return text
	}
	if strings.Contains(host, ".") {
		return host
	}
	number, ok := new(big.Int).SetString(host, 10)
	if !ok || number.Sign() < 0 || number.BitLen() > 128 {
		return text
	}
	size := 4
	if number.BitLen() > 32 {
		size = 16
	}
	address, _ := netip.AddrFromSlice(number.FillBytes(make([]byte, size)))
	return address.String()
}

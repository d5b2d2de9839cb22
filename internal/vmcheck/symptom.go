package vmcheck

import (
	"net/netip"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// symptom is what programs on the VM meet. It continues the name.
func (t trial) symptom(found suspect) (Severity, string) {
	system := t.path.at(vmfacts.HopSystem)
	sources := t.path.at(vmfacts.HopHandler, vmfacts.HopUpstream)
	unsourced := strangers(t.System.Addresses, sources.addresses())
	wrong := strangers(slices.Concat(t.System.Addresses, found.strangers), t.want.Addresses)
	switch {
	case t.isOurs() && len(wrong) > 0:
		return critical, "resolves to " + words.List(sortedUnique(wrong)) + ", which the records do not give it"
	case len(t.System.Addresses) == 0:
		return critical, "does not resolve"
	case flawOf(system[0], t.System.Addresses) == someFail:
		return critical, "fails now and then"
	case t.isOurs() && found.flaw == noAddress && found.hop == vmfacts.HopBoshDNS:
		return critical, "resolves from /etc/hosts, but not through bosh-dns"
	case found.flaw == wrongAddress && len(sources.addresses()) > 0 && !slices.ContainsFunc(t.path.addresses(), isPrivate):
		return info, "has different public addresses at different hops, as is usual behind a CDN"
	case found.flaw == wrongAddress && len(sources) > 0 && len(unsourced) > 0 && !slices.ContainsFunc(sources, isVaried):
		return critical, "resolves to " + words.List(unsourced) + ", which its DNS servers do not give it"
	case found.flaw == wrongAddress:
		return warning, "has different addresses at different hops"
	case found.flaw == slow:
		return warning, "resolves slowly"
	}
	return warning, "resolves, but only after a retry or through another server"
}

// reserved are the ranges that no public name uses, besides those that netip knows.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/22"), netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("198.51.100.0/24"), netip.MustParsePrefix("203.0.113.0/24"), netip.MustParsePrefix("2001:db8::/32"),
}

func isPrivate(text string) bool {
	address, _ := netip.ParseAddr(text)
	inReserved := slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
	return inReserved || address.IsPrivate() || !address.IsGlobalUnicast()
}

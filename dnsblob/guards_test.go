package dnsblob

import "testing"

func TestWhatStandsForNamesThatWereNotRead(t *testing.T) {
	vmsAreAhead := func(s *Snapshot) { s.Counters.HighestAck = s.NewestVersion() + 1 }
	expect(t, "a blob that lacks b already", sound(bLosesRecord).NamesLostByPublish(), nil)
	expect(t, "a blob that was not read", sound(bLosesRecord, unread).NamesLostByPublish(), []string{"shop/Web_1/b"})
	expect(t, "a blob that VMs are ahead of", sound(bLosesRecord, vmsAreAhead).NamesLostByPublish(), []string{"shop/Web_1/b"})
}

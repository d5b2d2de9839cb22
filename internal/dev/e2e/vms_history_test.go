package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

// logTimeouts has an upstream server time out half an hour ago.
func (l *vmLab) logTimeouts() {
	log := ""
	for i := range 12 {
		log += fmt.Sprintf("[ForwardHandler] %s ERROR - error recursing for %d.test. to \"127.0.0.9:53\": i/o timeout\n",
			time.Now().UTC().Add(-30*time.Minute-30*time.Second).Format(time.RFC3339), i)
	}
	must(l.t, l.odd.Write(standin.VMLog, log))
}

func TestVMsShowWhatFailedEarlierAndStillRecover(t *testing.T) {
	l := withVMs(t)
	l.logTimeouts()
	l.run(10, checkVMs).finds("vm-history:warning")
	contains(t, l.text(10, checkVMs), "no reply ....", ".#.")
	l.run(0, checkVMs+" --since 10m").finds("")
	l.makeOddOld()
	contains(t, l.text(0, "repair -n --vms"), "ecovered", "vm-history")
}

func TestSinceIsRefusedWhereNoLogIsRead(t *testing.T) {
	for flags, says := range map[string]string{
		"--since 1h": "--since needs --vms", "--since 1h --snapshot a": "checks no VM", "--vms --since 0s": "1s or more",
	} {
		contains(t, newShell(t).text(1, "check "+flags), says)
	}
}

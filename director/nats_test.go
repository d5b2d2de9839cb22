package director

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const natsError = "ERROR NATS client error: Could not connect to server on nats://127.0.0.1:4222\n"

var idlePass = strings.Replace(goodPass, "Detected 2", "Detected 0", 1)

func TestNATSIsLostUntilADeliveryOrARestart(t *testing.T) {
	pastTheTail := strings.Repeat("DEBUG "+strings.Repeat("x", 100<<10)+"\n", 45)
	for name, c := range map[string]struct {
		logs []string // the log, then its rotated copies
		lost bool
	}{
		"never needed":              {[]string{started + idlePass}, false},
		"passes with nothing to do": {[]string{natsError + idlePass + emptyPass + idlePass}, true},
		"in the words of v271":      {[]string{"ERROR NATS connection refused\n" + idlePass}, true},
		"a delivery":                {[]string{natsError + pass(1, 0, 0) + idlePass}, false},
		"answers from before the error": {
			[]string{passBegun + sendingTo(2) + natsError + attempted(1, 0, 1) + passEnded}, true},
		"a restart":                 {[]string{natsError + stopped + started + idlePass}, false},
		"before the tail":           {[]string{started + natsError + pastTheTail + idlePass}, true},
		"mended before the tail":    {[]string{natsError + pass(1, 0, 0) + pastTheTail + idlePass}, false},
		"three rotations ago":       {[]string{idlePass, idlePass, idlePass, started + natsError}, true},
		"mended in a later copy":    {[]string{idlePass, pass(1, 0, 0), natsError}, false},
		"restarted since that copy": {[]string{started + idlePass, natsError}, false},
	} {
		vm := newVM(t, "")
		put(t, vm.root, stdoutLog, logged(0, c.logs[0]))
		for n, log := range c.logs[1:] {
			put(t, vm.root, fmt.Sprintf("%s.%d.gz", stdoutLog, n+1), gzipped(t, logged(0, log)))
		}
		for range 2 {
			if got := vm.SyncDNS(t.Context()).LostNATS; got != c.lost {
				t.Errorf("%s: lost is %t", name, got)
			}
		}
	}
}

func TestAConnectionToNATSIsSeenInTheProcessOrItsChild(t *testing.T) {
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	defer server.Close()
	vm := newVM(t, "mbus: nats://"+server.Addr().String())
	put(t, vm.root, stdoutLog, logged(0, natsError+idlePass))
	expect := func(pid int, want string) {
		t.Helper()
		put(t, vm.root, "sys/run/bpm/director/sync_dns.pid", fmt.Sprint(pid))
		got := "unknown"
		if connected := vm.SyncDNS(t.Context()).NATSConnected; connected != nil {
			got = fmt.Sprint(*connected)
		}
		if got != want {
			t.Errorf("connected is %s, want %s", got, want)
		}
	}
	sleep := func(files ...*os.File) int {
		child := exec.CommandContext(t.Context(), "sleep", "600")
		child.ExtraFiles = files
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = child.Wait() })
		return child.Process.Pid
	}
	expect(1<<30, "unknown")
	expect(os.Getpid(), "false")

	connection := must(net.Dial("tcp", server.Addr().String()))
	accepted := must(server.Accept())
	expect(os.Getpid(), "true")
	expect(sleep(), "false") // the connection is another process's

	socket := must(connection.(*net.TCPConn).File())
	sleep(socket)
	socket.Close()
	connection.Close()
	expect(os.Getpid(), "true")

	must(0, accepted.(*net.TCPConn).SetLinger(0))
	accepted.Close()
	expect(os.Getpid(), "false")
}

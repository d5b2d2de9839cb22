package sshd

import (
	"net"
	"os"
	"os/exec"
	"testing"
)

func TestASessionHasItsOwnHomeAndSudo(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a server")
	}
	server, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(server.Address())
	output, err := exec.Command("ssh", "-F", "none", "-i", server.KeyFile, "-p", port, "-o", "BatchMode=yes",
		"-o", "UserKnownHostsFile="+server.KnownHosts, server.User+"@"+host,
		`echo "$HOME"; KEPT=no sudo -n sh -c 'echo "$SUDO_USER$KEPT"'`).CombinedOutput()
	if want := server.Home + "\n" + server.User + "\n"; err != nil || string(output) != want || server.Logins() != 1 {
		t.Errorf("got %q and %v, want %q; the log:\n%s", output, err, want, server.Log())
	}
	server.Stop()
	if _, err := os.Stat(server.Home); err == nil {
		t.Error("its folder was left")
	}
}

package standin

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
)

// The publish script and monit are shell scripts that hand their work to the stand-in over loopback.

var bash = sync.OnceValue(func() string {
	path, _ := exec.LookPath("bash")
	return cmp.Or(path, "/bin/bash")
})

func (d *Director) script(request string) string {
	// It starts no other program, since a watch runs it five times a second.
	return fmt.Sprintf(`#!%s
exec 3<>/dev/tcp/%s
echo "%s" >&3
IFS= read -r -N 1000000 answer <&3
printf %%s "$answer"
`, bash(), strings.Replace(d.control.Addr().String(), ":", "/", 1), request)
}

func (d *Director) serveControl() (err error) {
	d.control, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() {
		for {
			conn, err := d.control.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				request, _ := bufio.NewReader(conn).ReadString('\n')
				_, _ = io.WriteString(conn, d.obey(strings.TrimSpace(request)))
			}()
		}
	}()
	return nil
}

// obey leaves the script's exit status at 0 whatever happens, as old releases do.
func (d *Director) obey(request string) string {
	switch request {
	case "publish":
		if err := d.ForcePublish(); err != nil {
			return "/var/vcap/packages/director/lib/blobstore.rb:1:in `create': " + err.Error() +
				" (Bosh::Blobstore::BlobstoreError)\n"
		}
		return "Broadcasting DNS blob\n"
	case "resend":
		d.noteFailure(d.TickOnce())
		return ""
	case "monit restart":
		d.StopSyncDNS()
		d.StartSyncDNS()
		return ""
	}
	return d.monitStatus()
}

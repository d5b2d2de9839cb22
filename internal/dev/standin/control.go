package standin

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
)

// The publish script and monit are shell scripts that hand their work to the stand-in over loopback.

func (d *Director) script(request string) string {
	return fmt.Sprintf("#!/usr/bin/env bash\nexec 3<>/dev/tcp/%s\necho \"%s\" >&3\ncat <&3\n",
		strings.Replace(d.control.Addr().String(), ":", "/", 1), request)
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

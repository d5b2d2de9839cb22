package remote

import (
	"bufio"
	"bytes"
	"debug/elf"
	encoding "encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTargets(t *testing.T) {
	for text, want := range map[string]target{
		"director":                   {"", "director", ""},
		" bbr@10.0.0.6\r\n":          {"bbr", "10.0.0.6", ""},
		"ssh://bbr@bosh.test:2222":   {"bbr", "bosh.test", "2222"},
		"me@corp.test@[fd00::6]:222": {"me@corp.test", "fd00::6", "222"},
		"[fd00::6]":                  {"", "fd00::6", ""},
		"bbr@fd00::6":                {"bbr", "fd00::6", ""},
	} {
		got, err := parseTarget(text)
		if err != nil || got != want {
			t.Errorf("%q: got %#v and %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "bbr@", "@host", "host:", "host:0", "host:65536", "host:ssh", "-oProxyCommand=id", "-l@host", "$(id)",
		"a b",
		"https://10.0.0.6:25555", "bbr:hunter2@host",
	} {
		_, err := parseTarget(text)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestStatusLinesAreFoundAmongALoginScriptsOutput(t *testing.T) {
	stream := bytes.NewBufferString("Welcome\nno line end")
	succeed(t, writeStatus(stream, status{stagePlatform, "Linux x86_64"}))
	in := bufio.NewReader(stream)
	for _, want := range []status{{stagePlatform, "Linux x86_64"}, {hungUp, ""}} {
		if got := readStatus(in); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// linuxProgram is the header of one, which is all that is looked at.
func linuxProgram(t *testing.T, machine elf.Machine) []byte {
	header := elf.Header64{Machine: uint16(machine), Version: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	content, err := encoding.Append(nil, encoding.LittleEndian, header)
	succeed(t, err)
	return content
}

func TestTheRightBinaryIsChosen(t *testing.T) {
	amd64 := linuxProgram(t, elf.EM_X86_64)
	arm64 := linuxProgram(t, elf.EM_AARCH64)
	mac := []byte("\xcf\xfa\xed\xfe")
	const beside = "bosh-dns-repair-linux-amd64"
	for name, c := range map[string]struct {
		own, beside []byte
		want        string
	}{
		"itself":                  {amd64, amd64, "own"},
		"from a Mac":              {mac, amd64, beside},
		"from arm64":              {arm64, amd64, beside},
		"nothing beside it":       {mac, nil, ""},
		"a misnamed one is there": {mac, arm64, ""},
	} {
		folder := t.TempDir()
		succeed(t, os.WriteFile(folder+"/own", c.own, 0o600))
		if c.beside != nil {
			succeed(t, os.WriteFile(folder+"/"+beside, c.beside, 0o600))
		}
		got, err := chooseBinary("amd64", nil, programAt(folder+"/own"))
		switch {
		case c.want == "" && (err == nil || !strings.Contains(fault.Of(err).Hint, beside)):
			t.Errorf("%s: got %q and %v", name, got.path, err)
		case c.want != "" && filepath.Base(got.path) != c.want:
			t.Errorf("%s: got %q and %v", name, got.path, err)
		}
	}
}

// These need a name server, or another build of OpenSSH, to happen for real.
func TestOpenSSHsComplaintsAreWorded(t *testing.T) {
	for stderr, want := range map[string]string{
		"ssh: Could not resolve hostname bosh.test: Name or service not known\r\n":   "Cannot find the SSH host",
		"ssh: connect to host 10.0.0.6 port 22: No route to host\r\n":                "Cannot reach bbr@bosh.test",
		"Received disconnect from 10.0.0.6: 2: Too many authentication failures\r\n": "was refused",
		"Banner\nThis account is currently not available.\n":                         "not available.",
		"": "it gave no reason",
	} {
		if got := explainLogin(target{user: "bbr", host: "bosh.test"}, stderr); !strings.Contains(got.Error(), want) {
			t.Errorf("%q: got %v", stderr, got)
		}
	}
}

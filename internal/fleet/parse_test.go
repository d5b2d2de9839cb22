package fleet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestMonitOfEitherVersion(t *testing.T) {
	newer := "\x1b[1;36mProcess 'bosh-dns'\x1b[0m\n  status    \x1b[0;92mOK\x1b[0m\n  monitoring status  Monitored\n" +
		"Process 'bosh-dns-healthcheck'\n  status  Execution failed | Does not exist\n\n0"
	same(t, "5.33", parseMonit(frame{body: newer}),
		vmfacts.Monit{Heard: true, Server: vmfacts.Running, Healthcheck: vmfacts.Failing, Unsettled: true})
	stopped := "Process 'web'\n  status  not monitored\nProcess 'bosh-dns'\n  status  not monitored\n\n0"
	same(t, "after bosh stop", parseMonit(frame{body: stopped}),
		vmfacts.Monit{Heard: true, Server: vmfacts.Unmonitored, AllStopped: true, Unsettled: true, OthersStopped: true})
	same(t, "no daemon", parseMonit(frame{body: "monit: the monit daemon is not running\n0"}), vmfacts.Monit{Unsettled: true})
}

func TestRecursorsAreThoseThatBoshDNSUses(t *testing.T) {
	c, err := parseConfig([]frame{{body: `{"address":"127.0.0.2","port":53,"excluded_recursors":["127.0.0.4:53"]}`}})
	must(t, err)
	system := []string{"127.0.0.2", "127.0.0.1", "127.0.0.3", "127.0.0.4", "::1"}
	same(t, "from resolv.conf", c.recursors(system), []vmfacts.Upstream{{Address: "127.0.0.3:53"}, {Address: "[::1]:53"}})
	same(t, "with one put first later", c.recursors(append([]string{"127.0.0.9"}, system...)), c.recursors(system))
	c.DisableRecursors = true
	same(t, "when off", c.recursors(system), nil)
	_, err = parseConfig([]frame{{body: `{"port":53}`}})
	same(t, "an address was assumed", err == nil, false)
}

// endless is a VM that never stops talking.
type endless string

func (e endless) Read(into []byte) (int, error) {
	return copy(into, strings.Repeat(string(e), len(into)/len(e))), nil
}

func TestAReplyIsBoundedInSizeAndTime(t *testing.T) {
	for _, noise := range []endless{"x", "\x00"} {
		_, err := replay(noise).run("settings")
		same(t, "too much", errors.Is(err, errTooMuch), true)
	}
	silent, _ := io.Pipe()
	sh := replay(silent)
	sh.hangUp = func() { _ = silent.Close() }
	_, err := sh.exchange(time.Millisecond, 100, nil)
	same(t, "silence", asUnseen(err).Cause, vmfacts.Hung)
}

func replay(output io.Reader) *shell {
	return &shell{input: io.Discard, output: bufio.NewReader(output), hangUp: func() {}}
}

// transcript is all that a VM sends, with each reply's frames as kind, label and body.
func transcript(replies ...[]string) string {
	text := "a banner" + greeting + "\x00"
	for _, fields := range replies {
		text += strings.Join(append(fields, "end", "", ""), "\x00") + "\x00"
	}
	return text
}

func pack(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func sample(records, aliases string) string {
	var silentQueries []string
	for label := range 30 {
		silentQueries = append(silentQueries, "query", fmt.Sprint(label), "\n9")
	}
	return transcript(
		[]string{
			"clock", "", "1800000000", "users", "", "1700000000 /var/vcap/bosh_ssh/bosh_dnsr_0123456789\n\n0",
			"resolv.conf", "", "nameserver 127.0.0.3\n", "job", "", "", "certificate", "api/client.crt", "none",
			"config", "", `{"address":"127.0.0.2","port":53,"api":{"port":1},"configure_systemd_resolved":true}`,
		},
		[]string{
			"digest", "", fmt.Sprintf("%x  file\n\n0", sha256.Sum256([]byte(records))), "aliases", "a.json", aliases,
			"changed", "a.json", "", "handlers", "h.json", `[{"domain":"corp.","source":{"type":"deny"}}]`,
			"containers", "", "container 7 vm job nameserver=127.0.0.3\n\n0",
			"resolvectl", "", "Global\nDNS Servers: 127.0.0.4\nLink 3 (bosh-dns)\nDNS Servers: 127.0.0.2\n0",
		},
		[]string{"records", "", pack(records)},
		[]string{
			"monit", "", "Process 'bosh-dns'\n status running\n\n0", "hosts", "", "web.internal 127.0.0.9\n\n0",
			"query", "3", "replies - A ANSWER 0 12\naddresses - A 0 127.0.0.9\ncanonical web\nseconds 0\n\n0", "query", "4", "\n124",
			"query", "5", "\n124",
		},
		silentQueries,
		[]string{"log", "out", "[main] now ERROR - \x1b[2Jfailed: http://h/?token=hush\n\n0"})
}

func judgeOutput(output string) (*dnsblob.Snapshot, error) {
	i := &inspector{Questions: Questions{Names: []string{"web.internal"}}}
	seen, err := i.inspectOnce(replay(strings.NewReader(output)))
	if err != nil {
		return nil, err
	}
	snapshot := &dnsblob.Snapshot{}
	i.gather([]*member{{VM: boshapi.VM{Deployment: "shop", Group: "web", ID: "u1"}, seen: seen}}).Enter(snapshot)
	return snapshot, nil
}

func TestTheFuzzSeedReachesEveryStep(t *testing.T) {
	snapshot, err := judgeOutput(sample(oneRecord, "{}"))
	must(t, err)
	same(t, "the log", snapshot.VMs.VMs[0].BoshDNS.Errors, []string{`[main] now ERROR - \x1b[2Jfailed: URL`})
}

// Whatever a VM sends ends in an error or in facts, and the facts give the same findings once they have been saved.
func FuzzWhatAVMSends(f *testing.F) {
	f.Add(sample(oneRecord, `{"web.internal":["*.web.default.shop.bosh"],"_.a":["_.b"],"b":["b"]}`))
	f.Add(sample(oneRecord[:40], "{\"\xff\":"))
	f.Add(sample(oneRecord, "null")[:300])
	f.Fuzz(func(t *testing.T, output string) {
		snapshot, err := judgeOutput(output)
		if err != nil {
			return
		}
		saved, err := json.Marshal(snapshot)
		must(t, err)
		var loaded dnsblob.Snapshot
		must(t, json.Unmarshal(saved, &loaded))
		same(t, "the findings", dnsblob.Audit(&loaded).Findings, dnsblob.Audit(snapshot).Findings)
		same(t, "the results", dnsblob.Audit(&loaded).VMs, dnsblob.Audit(snapshot).VMs)
	})
}

func TestTheDirectorsBlobIsNotFetchedFromAVM(t *testing.T) {
	blob := parseRecords([]byte(oneRecord))
	var row dnsblob.Blob
	row.Version = new(int64(7))
	row.BlobID = new(int64(1))
	row.Object = dnsblob.Object{BlobstoreID: "object", Digest: "sha256:" + blob.facts.Digest}
	var files recordsCache
	files.addDirectorBlob(&dnsblob.Snapshot{
		Blobs: []dnsblob.Blob{row}, Content: dnsblob.Content{State: dnsblob.ContentRead, Zone: blob.zone},
	})
	mute := replay(strings.NewReader(""))
	got, err := files.get(mute, usualRecordsFile, frame{body: blob.facts.Digest + "  file\n\n0"})
	must(t, err)
	same(t, "the file", got.facts, blob.facts)
	same(t, "what bosh-dns should serve", got.served, blob.served)
	_, err = files.get(mute, usualRecordsFile, frame{body: strings.Repeat("0", 64) + "  file\n\n0"})
	same(t, "another file was asked for", errors.Is(err, io.EOF), true)
}

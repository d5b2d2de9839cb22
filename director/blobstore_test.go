package director

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// SHA-1 of "abc" starts with a9.
const blobID, davPath = "abc", "store/blobstore/store/a9/abc"

// outcome is the blob, "missing", or the failure to look.
func outcome(blob []byte, err error) string {
	switch {
	case errors.Is(err, ErrBlobMissing):
		return "missing"
	case err != nil:
		return "unread: " + err.Error()
	}
	return "blob: " + string(blob)
}

func TestBlobFromDisk(t *testing.T) {
	const (
		ownDav   = "provider: davcli, options: {endpoint: 'https://127.0.0.1:25250'}"
		namedDav = "provider: davcli, options: {endpoint: 'https://director.test:25250'}"
		otherDav = "provider: davcli, options: {endpoint: 'https://elsewhere.test:25250'}"
		local    = "provider: local, options: {blobstore_path: /var/vcap/blobs}"
		exact    = "\ufeffbytes\r\n"
	)
	certificate := newCertificate("director.test")
	for name, test := range map[string]struct{ blobstore, file, want string }{
		"dav":                       {ownDav, davPath, "blob: " + exact},
		"dav, missing":              {ownDav, davPath + "-other", "missing"},
		"dav by name, missing":      {namedDav, "store/blobstore/store/00/x", "missing"},
		"dav without its folder":    {ownDav, "x", "unread: this machine has no blobstore folder"},
		"dav, a folder in the way":  {ownDav, davPath + "/x", "unread: Cannot read the blob"},
		"dav that has moved away":   {otherDav, davPath + "-other", "unread: Cannot read the blob"},
		"local":                     {local, "blobs/abc", "blob: " + exact},
		"local, missing":            {local, "blobs/other", "missing"},
		"local without a path":      {"provider: local", "abc", "unread: this machine has no blobstore folder"},
		"s3 beside an old dav disk": {"provider: s3cli", davPath, "unread: the s3cli blobstore is not on this disk"},
	} {
		vm := newVM(t, "blobstore: {"+test.blobstore+"}")
		put(t, vm.root, ownCertificate, certificate)
		put(t, vm.root, test.file, exact)
		if got := outcome(vm.BlobFromDisk(blobID)); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// withCLI returns a VM whose blobstore CLI is script, which is called as: -c CONFIG VERB ID [FILE].
func withCLI(t *testing.T, provider, options, script string) *VM {
	t.Helper()
	key := strings.Replace(provider, "azurestoragecli", "azure_storage_cli", 1)
	vm := newVM(t, "blobstore: {provider: "+provider+", options: {"+key+"_path: /var/vcap/cli, "+key+
		"_config_path: /var/vcap/tmp, "+options+"}}")
	putScript(t, vm.root, "cli", script)
	return vm
}

func TestBlobstoreCLIGetsTheDirectorsOptions(t *testing.T) {
	for provider, test := range map[string]struct{ options, want string }{
		"davcli": {`user: director, password: "0123", tls: {cert: {ca: "A\nB"}}`,
			`{"password":"0123","tls":{"cert":{"ca":"A\nB"}},"user":"director"}`},
		"s3cli":  {`region: null, port: 9000, use_ssl: false`, `{"port":9000,"ssl_verify_peer":true,"use_ssl":false}`},
		"gcscli": {`bucket_name: b, json_key: '{"k":1}'`, `{"bucket_name":"b","json_key":"{\"k\":1}"}`},

		"azurestoragecli": {`account_key: k, azure_cloud_name: AzureCloud`,
			`{"account_key":"k","environment":"AzureCloud"}`},
	} {
		vm := withCLI(t, provider, test.options, `[ "$1 $3 $4" = "-c get abc" ] && [ ! -f "$2" ] && cat "$2" >"$5"`)
		if got := outcome(vm.BlobFromCLI(t.Context(), blobID)); got != "blob: "+test.want {
			t.Errorf("%s: got %s, want %s", provider, got, test.want)
		}
	}
}

func TestBlobstoreCLITellsMissingFromFailureToLook(t *testing.T) {
	for _, test := range []struct{ provider, getSays, existsExits, want string }{
		{"davcli", "Wrong response code: 404; body: <title>404 Not Found</title>", "3", "missing"},
		{"davcli", "Getting dav blob $4: lookup blobs.test: host not found", "3", "host not found"},
		{"davcli", "Get https://blobs.test:4040/x: host not found", "3", "host not found"},
		{"davcli", "Wrong response code: 401", "1", "Wrong response code: 401"},
		{"s3cli", "NoSuchKey", "3", "missing"},
		{"s3cli", "StatusCode: 404, api error NoSuchBucket", "3", "NoSuchBucket"},
		{"s3cli", "StatusCode: 404, api error NotFound", "3", "NotFound"},
		{"s3cli", "NoSuchKey", "0", "NoSuchKey"},
		{"s3cli", "AccessDenied for two  words", "1", "AccessDenied for <redacted>"},
		{"s3cli", "connection reset", "0", "connection reset"},
		{"gcscli", "storage: object doesn't exist", "3", "missing"},
		{"gcscli", "invalid_grant", "1", "invalid_grant"},
		{"azurestoragecli", "BlobNotFound", "3", "missing"},
		{"azurestoragecli", "RESPONSE 404 ERROR CODE: ContainerNotFound", "3", "ContainerNotFound"},
		{"azurestoragecli", "AuthenticationFailed", "1", "AuthenticationFailed"},
		{"futurecli", "404 Not Found", "3", "404 Not Found"},
	} {
		vm := withCLI(t, test.provider, "secret: 'two  words'",
			`[ "$3" = exists ] && exit `+test.existsExits+`; echo "`+test.getSays+`"; exit 1`)
		got := outcome(vm.BlobFromCLI(t.Context(), "4041c404-404a"))
		if !strings.HasSuffix(got, test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestBlobstoreCLIEnvironmentAndCleanUp(t *testing.T) {
	vm := withCLI(t, "s3cli", "", `printf %s "$https_proxy|$NO_PROXY|$BOSH_CLIENT_SECRET|$PGPASSWORD" >"$5"`)
	put(t, vm.root, "jobs/director/env",
		"export PATH=/nowhere\n  export https_proxy=\"http://proxy.test:3128\"\r\nexport NO_PROXY='a, b'\n")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("BOSH_CLIENT_SECRET", "mine")
	t.Setenv("PGPASSWORD", "mine")
	if got := outcome(vm.BlobFromCLI(t.Context(), blobID)); got != "blob: http://proxy.test:3128|a, b||" {
		t.Errorf("got %q", got)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestBlobstoreCLIThatIsAbsentOrHung(t *testing.T) {
	_, err := newVM(t, "blobstore: {provider: s3cli, options: {s3cli_path: /var/vcap/cli}}").BlobFromCLI(t.Context(),
		blobID)
	wantError(t, err, "CLI is not on this machine")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = withCLI(t, "s3cli", "", "sleep 600").BlobFromCLI(ctx, blobID)
	wantError(t, err, "did not answer in time")
}

func TestBlobOverTheLimit(t *testing.T) {
	vm := withCLI(t, "davcli", "", `dd if=/dev/null of="$5" bs=1048576 seek=25`)
	if err := os.Truncate(put(t, vm.root, davPath, ""), 24<<20+1); err != nil {
		t.Fatal(err)
	}
	_, err := vm.BlobFromDisk(blobID)
	wantError(t, err, "over the limit of 24 MiB")
	_, err = vm.BlobFromCLI(t.Context(), blobID)
	wantError(t, err, "over the limit of 24 MiB")
}

func TestBlobIDIsNeverAPathOrAFlag(t *testing.T) {
	vm := withCLI(t, "davcli", "", "exit 3")
	for _, id := range []string{"", "..", "../cli", "a/b", "-c", "a b", "a?b", "a%2fb", "a\x00"} {
		_, err := vm.BlobFromDisk(id)
		wantError(t, err, "not a plain name")
		_, err = vm.BlobFromCLI(t.Context(), id)
		wantError(t, err, "not a plain name")
	}
}

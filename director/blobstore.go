package director

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const blobstoreTimeout = 20 * time.Second

// ErrBlobMissing means that the blobstore said so. Any other error from reading a blob is only a failure to look.
var ErrBlobMissing = errors.New("the blobstore does not have it")

// checkBlobID keeps text from the database from acting as a path or a flag.
func checkBlobID(id string) error {
	if id == "" || id[0] == '-' || id[0] == '.' || strings.ContainsAny(id, "/\\?#% \x00") {
		return errors.New("its blobstore id is not a plain name")
	}
	return nil
}

// BlobFromDisk reads a blob from a store that this VM serves itself.
func (v *VM) BlobFromDisk(id string) ([]byte, error) {
	if err := checkBlobID(id); err != nil {
		return nil, err
	}
	blobstore := v.config.doc.at("blobstore")
	store := v.root.resolve(blobstore.at("options", "blobstore_path").text)
	name := id
	ours := true
	switch provider := blobstore.at("provider").symbol(); provider {
	case "local":
	case "davcli", "dav":
		store = v.root.Path("store/blobstore/store")
		name = fmt.Sprintf("%02x/%s", sha1.Sum([]byte(id))[0], id)
		ours = v.serves(blobstore.at("options", "endpoint").text)
	default:
		return nil, fmt.Errorf("the %s blobstore is not on this disk", provider)
	}
	if _, err := os.Stat(store); err != nil {
		return nil, errors.New("this machine has no blobstore folder that this user can read")
	}
	path := filepath.Join(store, name)
	// The folder may be a leftover from before the blobstore moved elsewhere.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && ours {
		return nil, ErrBlobMissing
	}
	return files.Blob.ReadExact(path)
}

// serves reports whether endpoint is on this machine.
func (v *VM) serves(endpoint string) bool {
	at, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	addresses, _ := net.InterfaceAddrs()
	host := at.Hostname()
	return isLoopback(host) || slices.Contains(v.root.certificateHosts(), host) ||
		slices.ContainsFunc(addresses, func(own net.Addr) bool { return strings.HasPrefix(own.String(), host+"/") })
}

// BlobFromCLI reads a blob with the director's own client for its provider.
func (v *VM) BlobFromCLI(ctx context.Context, id string) ([]byte, error) {
	if err := checkBlobID(id); err != nil {
		return nil, err
	}
	cli, err := v.blobstoreCLI()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, blobstoreTimeout)
	defer cancel()
	folder, err := os.MkdirTemp("", "bosh-dns-repair-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	download := filepath.Join(folder, "blob")
	get, err := cli.run(ctx, "get", id, download)
	if err == nil {
		return files.Blob.ReadExact(download)
	}
	if cli.saysMissing(get.output.String()) {
		probe, _ := cli.run(ctx, "exists", id)
		if probe.ProcessState.ExitCode() == 3 {
			return nil, ErrBlobMissing
		}
	}
	return nil, v.failure(ctx, get, err)
}

type blobstoreCLI struct {
	provider, program string
	config            []byte
	proxies           []string
}

func (v *VM) blobstoreCLI() (blobstoreCLI, error) {
	blobstore := v.config.doc.at("blobstore")
	cli := blobstoreCLI{provider: blobstore.at("provider").symbol(), proxies: v.proxyVariables()}
	options := map[string]node{}
	if cli.provider == "s3cli" {
		options["use_ssl"] = node{text: "true", set: true}
		options["ssl_verify_peer"] = node{text: "true", set: true}
	}
	for key, value := range blobstore.at("options").fields {
		switch {
		case strings.HasSuffix(key, "cli_path"):
			cli.program = v.root.resolve(value.text)
		case strings.HasSuffix(key, "_path"), !value.set:
		case key == "azure_cloud_name":
			options["environment"] = value
		default:
			options[key] = value
		}
	}
	if cli.program == "" || !exists(cli.program) {
		return cli, errors.New("the director's blobstore CLI is not on this machine")
	}
	var err error
	cli.config, err = json.Marshal(options)
	return cli, err
}

// saysMissing reports whether a failed get blames the object. Exit 3 from exists is not enough: it also follows a
// missing bucket or a wrong endpoint, and from davcli a failed name look-up.
func (c blobstoreCLI) saysMissing(output string) bool {
	switch c.provider {
	case "davcli":
		// Its errors quote the id and the endpoint, which may have those digits too.
		return regexp.MustCompile(`(^|[\s>])404\b`).MatchString(output)
	case "s3cli":
		return strings.Contains(output, "NoSuchKey")
	case "gcscli":
		return strings.Contains(output, "object doesn't exist")
	case "azurestoragecli":
		return strings.Contains(output, "BlobNotFound")
	}
	return false
}

// run hands over the config through a pipe, so that its credentials reach no file and no argument.
func (c blobstoreCLI) run(ctx context.Context, args ...string) (child, error) {
	call := newChild(ctx, c.program, append([]string{"-c", "/dev/fd/3"}, args...)...)
	reader, writer, err := os.Pipe()
	if err != nil {
		return call, err
	}
	defer reader.Close()
	go func() {
		_, _ = writer.Write(c.config) // a child that does not read it fails by itself
		_ = writer.Close()
	}()
	call.ExtraFiles = []*os.File{reader}
	call.Env = append(call.Env, c.proxies...)
	return call, call.Run()
}

// proxyVariables returns the director's own proxy settings, which a cloud blobstore may need.
func (v *VM) proxyVariables() (pairs []string) {
	script, _ := files.Config.Read(v.root.Path("jobs/director/env"))
	export := regexp.MustCompile(`(?im)^\s*export\s+((?:https?|no)_proxy=.*)$`)
	for _, match := range export.FindAllSubmatch(script, -1) {
		if fields, err := shellquote.Split(strings.TrimSpace(string(match[1]))); err == nil {
			pairs = append(pairs, fields[0])
		}
	}
	return pairs
}

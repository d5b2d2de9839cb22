package fleet

import (
	"testing"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestAnotherInstanceAtTheAddressIsNotTheVM(t *testing.T) {
	host := boshdirector.SSHResp{ID: "u1", IP: "127.0.0.1"}
	must(t, checkInstance(host, "U1", false))
	if err := checkInstance(host, "u2", false); err == nil || asUnseen(err).Cause != vmfacts.WrongInstance {
		t.Errorf("a sibling gives %v", err)
	}
}

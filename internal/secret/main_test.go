package secret

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

func TestMain(m *testing.M) { testkit.SeededMain(m) }

package dnsblob

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// Command bosh-dns-repair audits and repairs a BOSH director's DNS pipeline.
package main

import (
	"os"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
)

// version is set by `make build` and `make dist`.
var version string

func main() { os.Exit(cli.Main(version, os.Args[1:])) }

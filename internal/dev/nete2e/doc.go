// Package nete2e runs the real binary on the hosts of package testnet. Its tests need root, and the build tag testnet:
// see `make test-net` and `make test-real`.
package nete2e

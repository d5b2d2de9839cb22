package main

import (
	"slices"
	"strings"
)

// guard is one piece of the product without which it could do harm, or claim a recovery that it has not seen.
type guard struct {
	// name says what holds while the guard is there.
	name  string
	place place
	// code is an expression, a statement, the head of an if, or a part of a string. White space does not matter.
	code string
	// instead takes the place of an expression, or of a part of a string. A statement is left out.
	instead string
	test    test
}

// leftOut is the instead of a statement.
const leftOut = "(left out)"

// place is a package's folder and a function's or method's name, such as internal/repair.settle.
type place string

// test is a package's folder and a test's name, such as dnsblob.TestSteps. It may name a subtest.
type test string

func (g guard) String() string { return string(g.place) + ": " + g.name }

func split[T place | test](dotted T) (folder, name string) {
	folder, name, _ = strings.Cut(string(dotted), ".")
	return folder, name
}

// The folders, as the tables spell them.
const (
	dnsblob  = "dnsblob."
	diff     = "internal/diff."
	director = "director."
	fleet    = "internal/fleet."
	journal  = "internal/journal."
	repair   = "internal/repair."
	report   = "internal/report."
	session  = "internal/session."
	sim      = "internal/dev/sim."
	store    = "internal/store."
	verify   = "internal/verify."
	vmcheck  = "internal/vmcheck."
	watch    = "internal/watch."
)

func allGuards() []guard {
	return slices.Concat(rowGuards, nameGuards, runGuards, storeGuards, proofGuards, vmGuards, fixGuards, watchGuards)
}

// sampling matches the tests that draw their cases. One of those may notice a guard today, and miss it tomorrow.
const sampling = "TestSimulation|TestASeedGives|TestContract|OnASimulatedDirector|TestEveryRepairLeaves|" +
	"TestHealthyDeploys|^Fuzz"

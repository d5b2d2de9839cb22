package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"
)

func TestNoReleasedNameIsRemovedOrChanged(t *testing.T) {
	list, err := os.ReadFile("released.txt")
	if err != nil {
		t.Fatal(err)
	}
	packages, err := load("../../..", publicPackages)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.Split(strings.TrimSpace(string(list)), "\n")
	for _, line := range broken(released, describe(packages...)) {
		t.Errorf("this was released, and no longer holds: %s", line)
	}
}

const sample = `package sample
const Limit = 3
var Default Row
type Kind string
type Row struct { ID int64; hidden bool }
func (r Row) Equal(other Row) bool { return false }
type Store interface { Read() Row }
func Open(path string, kinds ...Kind) (row *Row, err error) { return nil, nil }
`

func describeSource(t *testing.T, source string) []string {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "sample.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("sample", positions, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}

func TestBreaksAreToldFromAdditions(t *testing.T) {
	released := describeSource(t, sample)
	for _, edit := range []struct{ old, replacement, breaks string }{
		{"func Open", "func open", "sample.Open"},
		{"kinds ...Kind", "kinds []Kind", "sample.Open"},
		{"row *Row", "row *Kind", "sample.Open"},
		{"Limit = 3", "Limit = 4", "sample.Limit"},
		{"Default Row", "Default *Row", "sample.Default"},
		{"Kind string", "Kind int", "sample.Kind"},
		{"ID int64", "ID int", "sample.Row.ID"},
		{"(r Row)", "(r *Row)", "sample.Row.Equal"},
		{"Read() Row", "Read() Row; Close()", "sample.Store"},
		{"path string", "name string", ""},
		{"hidden bool", "Added string", ""},
		{"const Limit", "func Added() {}\nconst Limit", ""},
	} {
		current := describeSource(t, strings.Replace(sample, edit.old, edit.replacement, 1))
		var names []string
		for _, line := range broken(released, current) {
			names = append(names, strings.Fields(line)[0])
		}
		if got := strings.Join(names, " "); got != edit.breaks {
			t.Errorf("%q for %q breaks %q, want %q", edit.replacement, edit.old, got, edit.breaks)
		}
	}
}

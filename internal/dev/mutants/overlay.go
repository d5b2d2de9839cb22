package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// switchVariable names the one guard that a test binary runs without.
const switchVariable = "REMOVED_GUARD"

// switches is added to each package of the copy that has a guard.
const switches = `package %s

import "syscall"

var removedGuard, _ = syscall.Getenv("` + switchVariable + `")

func unlessRemoved[T any](guard string, kept, instead T) T {
	if guard == removedGuard {
		return instead
	}
	return kept
}
`

// source is one file of the product, with the text that the copy adds to it.
type source struct {
	path       string
	text       []byte
	syntax     *ast.File
	insertions []insertion
}

// insertion goes before or after a piece of code. Of two at one offset, that of the inner piece is nearer to it.
type insertion struct {
	offset, order int
	text          string
}

// writeOverlay writes the copies into scratch, and returns the file for go's -overlay.
func writeOverlay(root, scratch string, guards []guard) (string, error) {
	packages := map[string][]*source{}
	var missing []error
	for _, g := range guards {
		folder, _ := split(g.place)
		if packages[folder] == nil {
			sources, err := parsePackage(filepath.Join(root, folder))
			if err != nil {
				return "", err
			}
			packages[folder] = sources
		}
		missing = append(missing, addSwitch(packages[folder], g))
	}
	if err := errors.Join(missing...); err != nil {
		return "", err
	}

	copies := map[string][]byte{}
	for _, sources := range packages {
		first := sources[0]
		copies[filepath.Join(filepath.Dir(first.path), "removed_guard.go")] = fmt.Appendf(nil, switches, first.syntax.Name)
		for _, s := range sources {
			copies[s.path] = s.withInsertions()
		}
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, text := range copies {
		overlay.Replace[path] = filepath.Join(scratch, strconv.Itoa(len(overlay.Replace))+"_"+filepath.Base(path))
		if err := os.WriteFile(overlay.Replace[path], text, 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}

func parsePackage(folder string) (sources []*source, err error) {
	folder, err = filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		sources = append(sources, &source{path: path, text: text, syntax: syntax})
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s has no Go files: run this from the root of the repository", folder)
	}
	return sources, nil
}

// addSwitch fails unless the guard's code is in its function just once.
func addSwitch(sources []*source, g guard) error {
	_, name := split(g.place)
	found := 0
	for _, s := range sources {
		for _, declaration := range s.syntax.Decls {
			function, isFunction := declaration.(*ast.FuncDecl)
			if !isFunction || function.Name.Name != name {
				continue
			}
			for node := range ast.Preorder(function.Body) {
				if before, after, matches := s.switchFor(node, g); matches {
					s.surround(node, before, after)
					found++
				}
			}
		}
	}
	if found != 1 {
		return fmt.Errorf("%s\n    `%s` is in that function %d times, and must be once. "+
			"If the guard has moved, mend its line in internal/dev/mutants", g, g.code, found)
	}
	return nil
}

// switchFor returns what goes around a node that is the guard.
func (s *source) switchFor(node ast.Node, g guard) (before, after string, matches bool) {
	id := strconv.Quote(g.String())
	code := s.between(node.Pos(), node.End())
	if branch, isIf := node.(*ast.IfStmt); isIf {
		code = s.between(node.Pos(), branch.Body.Pos())
	}
	_, isStatement := node.(ast.Stmt)
	_, isExpression := node.(ast.Expr)
	literal, isLiteral := node.(*ast.BasicLit)
	switch {
	case g.instead == leftOut:
		return "if removedGuard != " + id + " { ", " }", isStatement && squeeze(code) == squeeze(g.code)
	case isLiteral && literal.Kind == token.STRING && code != g.code:
		changed := strings.Replace(code, g.code, g.instead, 1)
		return "unlessRemoved(" + id + ", ", ", " + changed + ")", changed != code
	}
	return "unlessRemoved(" + id + ", ", ", " + g.instead + ")", isExpression && squeeze(code) == squeeze(g.code)
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

func (s *source) offset(at token.Pos) int { return int(at - s.syntax.FileStart) }

func (s *source) between(from, to token.Pos) string {
	return string(s.text[s.offset(from):s.offset(to)])
}

func (s *source) surround(node ast.Node, before, after string) {
	from, to := s.offset(node.Pos()), s.offset(node.End())
	s.insertions = append(s.insertions, insertion{from, from - to, before}, insertion{to, to - from, after})
}

func (s *source) withInsertions() (text []byte) {
	slices.SortStableFunc(s.insertions, func(a, b insertion) int {
		return cmp.Or(a.offset-b.offset, a.order-b.order)
	})
	copied := 0
	for _, next := range s.insertions {
		text = append(text, s.text[copied:next.offset]...)
		text = append(text, next.text...)
		copied = next.offset
	}
	return append(text, s.text[copied:]...)
}

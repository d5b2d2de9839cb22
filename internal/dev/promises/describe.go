package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// describe returns a line for each thing that a caller can depend on. An addition changes no existing line, except a
// new method of an interface, which breaks those who implement it.
func describe(packages ...*types.Package) []string {
	var lines []string
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describeObject(pkg.Name()+"."+name, object)...)
			}
		}
	}
	for _, pkg := range packages {
		byPublicNames(pkg, lines)
	}
	slices.Sort(lines)
	return lines
}

// byPublicNames spells a type that the package offers through an alias as callers do. To them it is the same type.
func byPublicNames(pkg *types.Package, lines []string) {
	for _, name := range pkg.Scope().Names() {
		alias, isAlias := pkg.Scope().Lookup(name).Type().(*types.Alias)
		if !isAlias || !alias.Obj().Exported() || alias.Obj().Name() != name {
			continue
		}
		hidden := regexp.MustCompile(`\b` + regexp.QuoteMeta(spell(alias.Rhs())) + `\b`)
		for i, line := range lines {
			lines[i] = hidden.ReplaceAllLiteralString(line, spell(alias))
		}
	}
}

// broken returns the released lines that no longer hold.
func broken(released, current []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool { return slices.Contains(current, line) })
}

func describeObject(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.TypeName:
		return describeType(name, object.Type())
	}
	return []string{name + " " + spell(object.Type())}
}

func describeType(name string, declared types.Type) []string {
	heading := name + " type"
	if named, ok := declared.(*types.Named); ok {
		heading += typeParameters(named.TypeParams())
	}
	var lines []string
	switch underlying := declared.Underlying().(type) {
	case *types.Interface:
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+" "+spell(method.Type()))
		}
		return []string{heading + " interface{" + strings.Join(methods, "; ") + "}"}
	case *types.Struct:
		lines = append(lines, heading+" struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	default:
		lines = append(lines, heading+" "+spell(underlying))
	}
	lines = append(lines, describeMethods(name, "method", declared)...)
	return append(lines, describeMethods(name, "pointer method", types.NewPointer(declared))...)
}

func describeMethods(name, kind string, receiver types.Type) []string {
	var lines []string
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s %s %s", name, method.Obj().Name(), kind, spell(method.Type())))
		}
	}
	return lines
}

// spell leaves out the names of parameters and results, which no caller depends on.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	parameters := spellAll(signature.Params())
	if signature.Variadic() {
		last := len(parameters) - 1
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	return fmt.Sprintf("func%s(%s) (%s)", typeParameters(signature.TypeParams()),
		strings.Join(parameters, ", "), strings.Join(spellAll(signature.Results()), ", "))
}

func spellAll(tuple *types.Tuple) []string {
	var spelt []string
	for variable := range tuple.Variables() {
		spelt = append(spelt, spell(variable.Type()))
	}
	return spelt
}

func typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var constraints []string
	for parameter := range list.TypeParams() {
		constraints = append(constraints, spell(parameter.Constraint()))
	}
	return "[" + strings.Join(constraints, ", ") + "]"
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
)

// load compiles the packages, and reads their types from what the compiler exported.
func load(folder string, patterns []string) ([]*types.Package, error) {
	list := exec.Command("go", append([]string{"list", "-export", "-json=ImportPath,Export"}, patterns...)...)
	list.Dir = folder
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var packages []*types.Package
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed struct{ ImportPath, Export string }
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(listed.Export) }
		loaded, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(listed.ImportPath)
		if err != nil {
			return nil, err
		}
		packages = append(packages, loaded)
	}
	return packages, nil
}

// Command promises lists the Go names and signatures that the module in a folder offers to outsiders.
//
// Its test holds the code to released.txt. At a release, add that release's names to the list:
//
//	go run ./internal/dev/promises . > internal/dev/promises/released.txt
package main

import (
	"fmt"
	"log"
	"os"
)

var publicPackages = []string{"./dnsblob", "./director", "./sqlfixtures"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: promises FOLDER")
	}
	packages, err := load(os.Args[1], publicPackages)
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range describe(packages...) {
		fmt.Println(line)
	}
}

// Command gendocs prints what would drift if written by hand: the page of checks, the man page and the completions.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"
)

func main() {
	switch strings.Join(os.Args[1:], " ") {
	case "checks":
		fmt.Print(checksPage())
	case "man":
		page, err := manPage()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(page)
	case "bash":
		fmt.Print(bashCompletion())
	case "zsh":
		fmt.Print(zshCompletion())
	default:
		fmt.Fprintln(os.Stderr, "usage: gendocs checks|man|bash|zsh")
		os.Exit(1)
	}
}

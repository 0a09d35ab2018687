// Command pack makes the parts of a release that GoReleaser does not. It runs
// from the repository's root:
//
//	pack notices FILE   write the licences of all that the binary contains
//	pack npm FOLDER     pack the binaries in GoReleaser's folder for npm
package main

import (
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	jobs := map[string]func(string) error{"notices": writeNotices, "npm": packForNpm}
	if len(os.Args) != 3 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: pack notices FILE | pack npm FOLDER")
	}
	if err := jobs[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

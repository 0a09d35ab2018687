package compile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/realfile"
)

// maxBrackets keeps the compiler, which recurses, from overflowing the stack and so
// ending dsh. Those in strings count too, which the limit leaves room for.
const maxBrackets = 20_000

// readSource reads a file that a build imports.
func readSource(path string) ([]byte, error) {
	data, err := bounded.File(path, bounded.Asset)
	if _, isCode := loaders[filepath.Ext(path)]; !isCode && filepath.Ext(path) != ".json" && filepath.Ext(path) != ".css" {
		return data, err
	}
	depth := 0
	for _, char := range data {
		switch char {
		case '(', '[', '{':
			if depth++; depth > maxBrackets {
				return nil, fmt.Errorf("%s: its brackets are nested more than %d deep", path, maxBrackets)
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return data, err
}

// checkSurroundings refuses what the compiler reads by itself, and without a limit, in and above a main file's folder.
func checkSurroundings(main string) error {
	for dir, below := filepath.Dir(main), ""; dir != below; dir, below = filepath.Dir(dir), dir {
		for _, name := range []string{"package.json", "tsconfig.json", "jsconfig.json"} {
			_, err := bounded.File(filepath.Join(dir, name), bounded.Config)
			kind, irregular := errors.AsType[realfile.NotRegularError](err)
			if irregular && !fs.FileMode(kind).IsDir() || errors.Is(err, bounded.TooLarge(bounded.Config)) {
				return err
			}
		}
	}
	return nil
}

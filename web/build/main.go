// Command build makes dist from src, in the web folder. The bundler and the
// compressor are pinned by go.mod, so the same source gives the same bytes anywhere.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/klauspost/compress/gzip"
)

func main() {
	if err := write("."); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := build(root)
	if err != nil {
		return err
	}
	dist := filepath.Join(root, "dist")
	err = errors.Join(os.RemoveAll(dist), os.Mkdir(dist, 0o777))
	for name, packed := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dist, name), packed, 0o666))
	}
	return err
}

// build returns the contents of dist by name.
func build(root string) (map[string][]byte, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(root, "src", "index.html"))
	if err != nil {
		return nil, err
	}
	result := api.Build(options(root))
	if len(result.Errors) > 0 {
		return nil, errors.New(strings.Join(api.FormatMessages(result.Errors, api.FormatMessagesOptions{}), ""))
	}
	files := map[string][]byte{}
	for _, file := range result.OutputFiles {
		name := filepath.Base(file.Path)
		if strings.HasPrefix(name, "main-") {
			page = bytes.ReplaceAll(page, []byte("/assets/main"+filepath.Ext(name)), []byte("/assets/"+name))
		}
		files[name+".gz"] = pack(file.Contents)
	}
	files["index.html.gz"] = pack(page)
	return files, nil
}

func options(root string) api.BuildOptions {
	return api.BuildOptions{
		AbsWorkingDir: root, EntryPoints: []string{"src/main.tsx"}, Outdir: "dist", PublicPath: "/assets",
		EntryNames: "[name]-[hash]", ChunkNames: "[name]-[hash]", AssetNames: "[name]-[hash]",
		Bundle: true, Splitting: true, Format: api.FormatESModule, Target: api.ES2022, JSX: api.JSXAutomatic,
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true, Charset: api.CharsetUTF8,
		LegalComments: api.LegalCommentsEndOfFile,
		Define:        map[string]string{"process.env.NODE_ENV": `"production"`},
	}
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid, and a buffer takes all
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

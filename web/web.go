// Package web holds the built browser app. Its source is in src; make web builds it.
package web

import "embed"

//go:embed dist
var dist embed.FS

// Packed returns a built file, compressed with gzip.
func Packed(name string) ([]byte, error) { return dist.ReadFile("dist/" + name + ".gz") }

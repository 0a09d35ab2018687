package fetch

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/realfile"
)

// The limits of one package, without its dependencies.
const (
	MaxBytes = 256 << 20
	MaxFiles = 50_000
	maxDepth = 64
)

var errTooLarge = fmt.Errorf("it holds more than %d MiB or %d files", MaxBytes>>20, MaxFiles)

// sink writes a package's files, within its folder and its limits.
type sink struct {
	root  *os.Root
	bytes int64
	files int
}

func fill(dir string, write func(*sink) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(write(&sink{root: root}), root.Close())
}

func (s *sink) write(name string, info fs.FileInfo, content io.Reader) error {
	if s.files++; s.files > MaxFiles || info.Size() > MaxBytes-s.bytes {
		return errTooLarge
	}
	if strings.Count(name, "/") > maxDepth {
		return fmt.Errorf("its folders are nested more than %d deep", maxDepth)
	}
	s.bytes += info.Size()
	if err := s.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, info.Size())
	return errors.Join(err, file.Close())
}

// copyTree copies a folder's regular files, without its history and its installed packages.
func copyTree(ctx context.Context, from, to string) error {
	tree := os.DirFS(from)
	return fill(to, func(s *sink) error {
		return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || ctx.Err() != nil:
				return errors.Join(err, context.Cause(ctx))
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || within(filepath.Join(from, name), to)):
				return fs.SkipDir
			case !entry.Type().IsRegular():
				return nil
			}
			file, err := tree.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			info, err := file.Stat()
			if err != nil {
				return err
			}
			return s.write(name, info, file)
		})
	})
}

func within(inner, outer string) bool {
	_, inside := realfile.Below(outer, inner)
	return inside
}

// tarball unpacks a file or a download and returns its checksum, which must be among those wanted, if any are.
func (f *Fetcher) tarball(ctx context.Context, location, wanted, dir string) (checksum string, err error) {
	var archive io.ReadCloser
	if wanted == "" && filepath.IsAbs(location) {
		archive, err = os.Open(location)
	} else {
		archive, err = f.get(ctx, location, "*/*")
	}
	if err != nil {
		return "", err
	}
	defer archive.Close()
	strong, weak := sha512.New(), sha1.New()
	packed := io.TeeReader(io.LimitReader(archive, MaxBytes), io.MultiWriter(strong, weak))
	if err := fill(dir, func(s *sink) error { return unpack(ctx, packed, s) }); err != nil {
		return "", fmt.Errorf("the archive can't be unpacked: %w", err)
	}
	if _, err := io.Copy(io.Discard, packed); err != nil {
		return "", err
	}
	checksum = "sha512-" + base64.StdEncoding.EncodeToString(strong.Sum(nil))
	proof := checksum
	if !strings.Contains(wanted, "sha512-") { // all that old releases have
		proof = "sha1-" + base64.StdEncoding.EncodeToString(weak.Sum(nil))
	}
	if wanted != "" && !slices.Contains(strings.Fields(wanted), proof) {
		return "", errors.New("the download does not match the registry's checksum")
	}
	return checksum, hoist(dir)
}

func unpack(ctx context.Context, packed io.Reader, s *sink) error {
	plain, err := gzip.NewReader(packed)
	if err != nil {
		return fmt.Errorf("it is no .tgz file (%w)", err)
	}
	plain.Multistream(false)
	// Entries that are passed over count too. The slack is for headers.
	limited := &io.LimitedReader{R: plain, N: MaxBytes + 2048*MaxFiles}
	for entries := tar.NewReader(limited); ctx.Err() == nil; {
		header, err := entries.Next()
		switch {
		case limited.N == 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, limited) // gzip checks its sum at the end
			return err
		case err != nil:
			return err
		case !filepath.IsLocal(header.Name):
			return fmt.Errorf("%q lies outside the package", header.Name)
		case header.Typeflag == tar.TypeReg: // npm leaves links out too
			if err := s.write(path.Clean(header.Name), header.FileInfo(), entries); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// hoist makes dir the package, if the archive wrapped it in a folder such as package/.
func hoist(dir string) error {
	tree := os.DirFS(dir)
	manifests, _ := fs.Glob(tree, "*/package.json") // the pattern is valid
	if _, err := fs.Stat(tree, "package.json"); err == nil || len(manifests) != 1 {
		return nil
	}
	wrapper := dir + ".wrapper"
	if err := os.Rename(dir, wrapper); err != nil {
		return err
	}
	return errors.Join(os.Rename(filepath.Join(wrapper, path.Dir(manifests[0])), dir), os.RemoveAll(wrapper))
}

package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dsh/dsh/core/session"
)

// The files in a session's folder. DeepSeek Harness looks only at the first two.
const (
	plainName      = "session.jsonl"
	compressedName = "session.jsonl.zstd"
	lockName       = "session.lock"
	titleName      = "title.txt"

	maxName = 255
)

// logPath is the path of a log, whose name says how it is encoded.
type logPath string

func (p logPath) compressed() bool { return strings.HasSuffix(string(p), ".zstd") }
func (p logPath) dir() string      { return filepath.Dir(string(p)) }

// id is the session's id according to its folder.
func (p logPath) id() string { return unescape(filepath.Base(p.dir())) }

func (f *files) dirOf(header session.Header) string {
	return filepath.Join(f.Root, projectName(header.Cwd), escapeID(header.ID))
}

func (f *files) newLog(dir string) logPath {
	if f.Compression == "none" {
		return logPath(filepath.Join(dir, plainName))
	}
	return logPath(filepath.Join(dir, compressedName))
}

// logIn finds the log in a session's folder. An empty file, which a kill
// before the first write leaves, is no log.
func logIn(dir string) (logPath, fs.FileInfo, error) {
	for _, name := range [...]string{compressedName, plainName} {
		path := dir + string(filepath.Separator) + name
		switch info, err := os.Stat(path); {
		case err == nil && info.Size() > 0 && info.Mode().IsRegular():
			return logPath(path), info, nil
		case errors.Is(err, fs.ErrPermission):
			return logPath(path), nil, err
		}
	}
	return newerLogIn(dir)
}

// newerLogIn finds a log of a later format, whose name has its version: session.v4.jsonl.zstd.
// Its header keeps it from being opened.
func newerLogIn(dir string) (logPath, fs.FileInfo, error) {
	entries, _ := os.ReadDir(dir) // a folder that is missing has none
	for _, entry := range slices.Backward(entries) {
		if newer, _ := filepath.Match("session.v[1-9]*.jsonl", strings.TrimSuffix(entry.Name(), ".zstd")); newer {
			info, err := entry.Info()
			return logPath(filepath.Join(dir, entry.Name())), info, err
		}
	}
	return "", nil, fs.ErrNotExist
}

// folders lists the paths of the folders in dir, which need not exist.
func folders(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	paths := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink {
			paths = append(paths, dir+string(filepath.Separator)+entry.Name())
		}
	}
	return paths, err
}

// search returns the logs of an id, in whichever projects they are.
func (f *files) search(id string) ([]logPath, error) {
	if id == "" {
		return nil, nil
	}
	projects, err := folders(f.Root)
	var found []logPath
	for _, project := range projects {
		if path, _, err := logIn(filepath.Join(project, escapeID(id))); err == nil {
			// An old log beside a newer one is only the session's past.
			if newer, _, err := newerLogIn(path.dir()); err == nil {
				path = newer
			}
			found = append(found, path)
		}
	}
	return found, err
}

func (f *files) find(id string) (logPath, error) {
	switch found, err := f.search(id); {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fmt.Errorf("%w: %q", session.ErrNotFound, id)
	case len(found) > 1:
		return "", fmt.Errorf("session %q is stored twice; remove %s or %s", id, found[0].dir(), found[1].dir())
	default:
		return found[0], nil
	}
}

func projectName(cwd string) string {
	if cwd == "" {
		return "_no-cwd"
	}
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' || r == ':' }
	name := strings.Join(strings.FieldsFunc(cwd, isSeparator), "-")
	if isSeparator(rune(cwd[len(cwd)-1])) {
		name += "-"
	}
	name = cmp.Or(strings.TrimLeft(escape(name), "-"), "root")
	return "--" + name[:min(len(name), maxName-4)] + "--"
}

func escapeID(id string) string {
	if id == "." || id == ".." {
		return strings.Repeat("~002E", len(id))
	}
	return escape(id)
}

// escape writes each UTF-16 unit that is not safe in a name as ~ and four hexadecimal digits.
func escape(text string) string {
	name := make([]byte, 0, len(text))
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case 'a' <= unit && unit <= 'z', 'A' <= unit && unit <= 'Z', '0' <= unit && unit <= '9',
			unit == '.', unit == '_', unit == '-':
			name = append(name, byte(unit))
		default:
			name = fmt.Appendf(name, "~%04X", unit)
		}
	}
	return string(name)
}

func unescape(name string) string {
	if !strings.Contains(name, "~") {
		return name
	}
	var units []uint16
	for i := 0; i < len(name); i++ {
		unit := uint16(name[i])
		if name[i] == '~' && i+4 < len(name) {
			if code, err := strconv.ParseUint(name[i+1:i+5], 16, 16); err == nil {
				unit, i = uint16(code), i+4
			}
		}
		units = append(units, unit)
	}
	return string(utf16.Decode(units))
}

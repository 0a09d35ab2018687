package snapshot

import (
	"io/fs"
	"os"
)

func lstat(_ int, path string) (State, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return State{}, err
	}
	modified := info.ModTime().UnixNano()
	s := State{Mode: info.Mode().Perm(), stamp: stamp{Size: info.Size(), modified: modified, changed: modified}}
	switch info.Mode().Type() {
	case 0:
		s.Kind = File
	case fs.ModeSymlink:
		s.Kind, s.Mode = Link, 0
	case fs.ModeDir:
		s.Kind = Folder
	default:
		s = State{Kind: Unseen}
	}
	return s, nil
}

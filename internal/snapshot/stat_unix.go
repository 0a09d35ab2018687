//go:build unix

package snapshot

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func lstat(folder int, path string) (State, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(folder, path, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return State{}, err
	}
	s := State{Mode: fs.FileMode(st.Mode).Perm(), stamp: stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.Kind = File
	case unix.S_IFLNK:
		s.Kind, s.Mode = Link, 0
	case unix.S_IFDIR:
		s.Kind = Folder
	default:
		s = State{Kind: Unseen}
	}
	return s, nil
}

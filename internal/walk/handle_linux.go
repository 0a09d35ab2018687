package walk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// handle is an open folder. Working from its descriptor spares the kernel a
// path lookup for each file, and a link swapped in meanwhile leads nowhere.
type handle struct {
	fd     int
	state  Stamp
	at     time.Time // just before state was taken
	honest bool      // see keepsHonestTimes
	own    bool      // the folder is this user's, so its files likely are
}

// openRoot goes down path a name at a time, so as to follow no link that has
// appeared since it was resolved and judged.
func openRoot(path string) (handle, error) {
	at := handle{fd: unix.AT_FDCWD}
	for _, name := range strings.Split(path, "/") {
		fd, err := at.open(cmp.Or(name, "/"), unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return handle{}, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		at.fd = fd
		defer at.close()
	}
	return at.openFolder(".")
}

func (h handle) close() { _ = unix.Close(h.fd) }

func (h handle) open(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) {
		return unix.Openat(h.fd, name, flags|unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NOCTTY, 0)
	})
}

var user = sync.OnceValue(unix.Geteuid)

func (h handle) openFolder(name string) (handle, error) {
	fd, err := h.open(name, unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	sub := handle{fd: fd, at: time.Now(), honest: h.honest}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		sub.close()
		return handle{}, err
	}
	sub.own = int(st.Uid) == user()
	if sub.state = stampOf(&st); sub.state.ID.Device != h.state.ID.Device {
		sub.honest = keepsHonestTimes(fd)
	}
	return sub, nil
}

// keepsHonestTimes reports whether fd's file system moves a file's change time
// on every write and on the first store through a new mapping. tmpfs, overlays
// and network file systems do not always.
func keepsHonestTimes(fd int) bool {
	var st unix.Statfs_t
	if unix.Fstatfs(fd, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
		return true
	}
	return false
}

// aged reports whether the file system's clock has ticked between s's last
// change and now, so that the next change must get another time.
func aged(s Stamp, now time.Time) bool {
	tick := 25 * time.Millisecond // the kernel's coarsest is 10 ms
	if s.Changed%int64(time.Second) == 0 {
		tick += time.Second // small inodes keep whole seconds
	}
	return s.Changed < now.Add(-tick).UnixNano()
}

func stampOf(st *unix.Stat_t) Stamp {
	return Stamp{FileID{uint64(st.Dev), st.Ino}, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} //nolint:unconvert // Dev is narrower on some processors
}

func (h handle) locate(name string) (int, string) { return h.fd, name }

func (h handle) stamp(name string) (Stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return stampOf(&st), err
}

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// list returns old if the folder has not changed since, or else reads it.
func (h handle) list(old *listing) (*listing, error) {
	if old != nil && old.stamp == h.state {
		return old, nil
	}
	l := &listing{stamp: h.state, settled: h.honest && aged(h.state, h.at)}
	buf := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buf)
	for {
		n, err := uninterrupted(func() (int, error) { return unix.Getdents(h.fd, buf[:]) })
		if n <= 0 {
			return l, err
		}
		h.addDirents(l, buf[:n])
	}
}

// addDirents reads linux_dirent64 records.
func (h handle) addDirents(l *listing, records []byte) {
	const lengthAt, typeAt, nameAt = 16, 18, 19
	for len(records) > 0 {
		record := records[:binary.NativeEndian.Uint16(records[lengthAt:])]
		records = records[len(record):]
		name, kind := string(record[nameAt:nameAt+bytes.IndexByte(record[nameAt:], 0)]), record[typeAt]
		if name == "." || name == ".." {
			continue
		}
		if kind == unix.DT_UNKNOWN {
			var st unix.Stat_t
			if unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
				kind = byte(st.Mode >> 12) // IFTODT
			}
		}
		l.add(name, kind == unix.DT_REG, kind == unix.DT_DIR, kind == unix.DT_LNK)
	}
}

func (h handle) openFile(name string) (Reader, error) {
	flags := unix.O_NONBLOCK
	if h.own {
		flags |= unix.O_NOATIME // a new access time is a write to the disk, which only the owner may spare
	}
	fd, err := h.open(name, flags)
	if h.own && errors.Is(err, unix.EPERM) {
		fd, err = h.open(name, unix.O_NONBLOCK)
	}
	if errors.Is(err, unix.EWOULDBLOCK) { // a file server holds a lease, which it now has to give up
		fd, err = h.open(name, 0)
	}
	if err != nil {
		return nil, err
	}
	return &reader{fd: fd, device: h.state.ID.Device, honest: h.honest}, nil
}

// reader is a bare descriptor, since an os.File costs several more system calls.
// It keeps its own offset, which spares the kernel a lock.
type reader struct {
	fd     int
	offset int64
	device uint64 // the folder's, for which honest holds
	honest bool
}

func (r *reader) Close() error { return unix.Close(r.fd) }

func (r *reader) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Pread(r.fd, p, r.offset) })
	if err != nil {
		return 0, err
	}
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	r.offset += int64(n)
	return n, nil
}

func (r *reader) Settled() (Stamp, bool) {
	now := time.Now()
	var st unix.Stat_t
	if !r.honest || unix.Fstat(r.fd, &st) != nil {
		return Stamp{}, false
	}
	s := stampOf(&st)
	return s, s.ID.Device == r.device && aged(s, now) && r.hasNoWriter()
}

// hasNoWriter reports that nobody has the file open or mapped for writing,
// which is when the kernel grants a read lease. A mapping that has stored to a
// page can go on storing to it without moving any time.
func (r *reader) hasNoWriter() bool {
	if _, err := unix.FcntlInt(uintptr(r.fd), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return false
	}
	_, err := unix.FcntlInt(uintptr(r.fd), unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

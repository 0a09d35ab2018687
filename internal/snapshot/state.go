// Package snapshot records what changes in a folder, and puts it back.
//
// Content is appended to pack files and checked against its sum whenever it is
// read, so damage to the store can lose a version but never restore a wrong
// one. A record is usable after a kill at any moment. No symbolic link is
// followed, and nothing hidden is read.
package snapshot

import (
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"
)

// Kind is what a path names.
type Kind uint8

// The kinds. Unseen is there, but ignored, hidden, unreadable or special, as is all below it.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Unseen
)

// Sum names content as git does.
type Sum [sha1.Size]byte

func sumOf(content []byte) (sum Sum) {
	hash := sha1.New()
	hash.Write([]byte("blob " + strconv.Itoa(len(content)) + "\x00"))
	hash.Write(content)
	hash.Sum(sum[:0])
	return sum
}

// State is a path at one moment. The zero value is absent.
type State struct {
	Kind Kind
	// settled says that any later change alters the stamp.
	settled bool
	// lent says that git holds the content.
	lent bool
	// unsure says that someone other than the agent may have had a hand in it.
	unsure bool
	Mode   fs.FileMode
	// Sum is zero if the content was never read.
	Sum Sum
	stamp
	place
}

// stamp is what the file system says of a file. Times are Unix nanoseconds.
type stamp struct {
	Size              int64
	modified, changed int64
	inode             uint64
}

// place is where content is stored. It is compressed unless length is its size.
type place struct {
	pack           ID
	offset, length int64
}

// HasContent reports whether the state is that of a file or a link.
func (s State) HasContent() bool { return s.Kind == File || s.Kind == Link }

func (s State) summed() bool { return s.Sum != Sum{} }

func (s State) kept() bool { return s.pack != 0 || s.lent }

// Same reports whether two states have one kind, mode and content.
func (s State) Same(other State) bool {
	if s.summed() && other.summed() {
		return s.Kind == other.Kind && s.Mode == other.Mode && s.Sum == other.Sum
	}
	return s.looksLike(other)
}

// looksLike leaves out the change time, which moves when another name of the file does.
func (s State) looksLike(other State) bool {
	return s.Kind == other.Kind && s.Mode == other.Mode &&
		(!s.HasContent() || s.Size == other.Size && s.modified == other.modified && s.inode == other.inode)
}

// tick is the most by which the file's times may lag the clock.
func (s stamp) tick() int64 {
	if s.changed%int64(time.Second) == 0 {
		return int64(2 * time.Second)
	}
	return int64(20 * time.Millisecond)
}

// Tree holds states by their slash-separated paths.
type Tree map[string]State

// at is the state of a path in a tree that lists a whole folder.
func (t Tree) at(path string) State {
	state, listed := t[path]
	for !listed && path != "" {
		path = parent(path)
		if above, ok := t[path]; ok {
			if above.Kind == Unseen {
				return above
			}
			break
		}
	}
	return state
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func (t Tree) apply(delta Tree) {
	for path, state := range delta {
		if t[path] = state; state.Kind == Absent {
			delete(t, path)
		}
	}
}

// encode keeps names that are not UTF-8, and is quick for a large tree.
func (t Tree) encode() []byte {
	b := binary.AppendUvarint(make([]byte, 0, 112*len(t)), uint64(len(t)))
	for path, s := range t {
		flags := int64(s.Kind) << 3
		for i, set := range [...]bool{s.settled, s.lent, s.unsure} {
			if set {
				flags |= 1 << i
			}
		}
		for _, n := range [...]int64{int64(len(path)), flags, int64(s.Mode), s.Size, s.modified, s.changed, int64(s.inode), int64(s.pack), s.offset, s.length} {
			b = binary.AppendVarint(b, n)
		}
		b = append(append(b, s.Sum[:]...), path...)
	}
	return b
}

var errDamaged = errors.New("its record is damaged")

func decodeTree(b []byte) (Tree, error) {
	count, width := binary.Uvarint(b)
	if width <= 0 || count > uint64(len(b)) {
		return nil, errDamaged
	}
	t := make(Tree, count)
	for b = b[width:]; len(b) > 0; {
		var n [10]int64
		for i := range n {
			if n[i], width = binary.Varint(b); width <= 0 {
				return nil, errDamaged
			}
			b = b[width:]
		}
		if n[0] < 0 || n[0] > int64(len(b)-sha1.Size) {
			return nil, errDamaged
		}
		t[string(b[sha1.Size:][:n[0]])] = State{
			Kind: Kind(n[1] >> 3), settled: n[1]&1 != 0, lent: n[1]&2 != 0, unsure: n[1]&4 != 0, Mode: fs.FileMode(n[2]), Sum: Sum(b),
			stamp: stamp{n[3], n[4], n[5], uint64(n[6])}, place: place{ID(n[7]), n[8], n[9]},
		}
		b = b[sha1.Size+n[0]:]
	}
	return t, nil
}

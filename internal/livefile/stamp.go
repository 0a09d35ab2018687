package livefile

import (
	"io/fs"
	"os"
	"time"
)

// clockGrain is the coarsest step of file times. Until a file is this old, a
// further edit could leave its time unchanged, so its bytes are compared too.
const clockGrain = 2 * time.Second

// Stamp tells from a stat that a file need not be read again. The zero Stamp matches no file.
type Stamp struct{ info fs.FileInfo }

// StampOf is the stamp of a stat that began at a time. A file that is too young for one has the zero Stamp.
func StampOf(info fs.FileInfo, began time.Time) Stamp {
	if began.Sub(info.ModTime()) <= clockGrain {
		return Stamp{}
	}
	return Stamp{info}
}

// Matches reports whether a later stat shows the same version of the file.
func (s Stamp) Matches(now fs.FileInfo) bool {
	return os.SameFile(s.info, now) && s.info.Size() == now.Size() && s.info.Mode() == now.Mode() && s.info.ModTime().Equal(now.ModTime())
}

package walk

import (
	"slices"
	"sync"
)

// maxCachedBytes holds the names of about 600,000 files.
const maxCachedBytes = 24 << 20

// Cache remembers the names in each folder and what the ignore files say of
// them. The zero value is ready, and walks may share one concurrently.
type Cache struct {
	mu      sync.Mutex
	folders map[string]*listing
	bytes   int
}

// listing is what a folder held at one time. It is immutable once cached.
type listing struct {
	stamp          Stamp
	settled        bool // any change to the folder will change stamp
	files, folders []entry
	links          []entry
	markers        markers
	judgedBy       uint64 // fingerprint of the rules behind the entries' verdicts
	bytes          int
}

type entry struct {
	name    string
	verdict verdict
}

func (l *listing) add(name string, isFile, isFolder, isLink bool) {
	const entryBytes = 28
	l.markers |= markerOf(name)
	l.bytes += entryBytes + len(name)
	if isFile {
		l.files = append(l.files, entry{name: name})
	} else if isFolder {
		l.folders = append(l.folders, entry{name: name})
	} else if isLink {
		l.links = append(l.links, entry{name: name})
	}
}

// list returns what d holds now, and adds its ignore files to d.rules. Those
// are read on every walk, so no stamp has to vouch for them.
func (w *walker) list(d *folder) (*listing, error) {
	old := w.Cache.get(d.abs)
	l, err := d.handle.list(old)
	if err != nil {
		return nil, err
	}
	if !w.Ignored {
		d.rules = w.extend(d.rules, d.abs, l.markers)
		if l.judgedBy != d.rules.fingerprint {
			if l == old {
				l = new(*old)
				l.files, l.folders, l.links = slices.Clone(l.files), slices.Clone(l.folders), slices.Clone(l.links)
			}
			d.rules.judge(d.abs, l)
		}
	}
	if l != old && l.settled {
		w.Cache.put(d.abs, l)
	}
	return l, nil
}

func (c *Cache) get(dir string) *listing {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.folders[dir]
}

func (c *Cache) put(dir string, l *listing) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.folders == nil {
		c.folders = map[string]*listing{}
	}
	c.drop(dir)
	c.folders[dir] = l
	c.bytes += cost(dir, l)
	// Map order is random, which keeps part of a tree too large to fit, where
	// dropping the oldest would keep nothing that the next walk reaches in time.
	for victim := range c.folders {
		if c.bytes <= maxCachedBytes {
			break
		}
		c.drop(victim)
	}
}

func (c *Cache) drop(dir string) {
	if l := c.folders[dir]; l != nil {
		c.bytes -= cost(dir, l)
		delete(c.folders, dir)
	}
}

func cost(dir string, l *listing) int {
	const listingBytes = 160
	return listingBytes + len(dir) + l.bytes
}

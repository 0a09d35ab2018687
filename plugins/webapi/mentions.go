package webapi

import (
	"context"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/walk"
)

const (
	maxFileMatches = 30
	fileListLife   = 10 * time.Second
)

// fileList spares a walk for each key that is typed.
type fileList struct {
	mu    sync.Mutex
	root  string
	paths []string
}

func (f *fileList) in(ctx context.Context, root string) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.root != root {
		paths, err := walk.List(ctx, root, walk.Options{})
		if err != nil {
			return nil, err
		}
		f.root, f.paths = root, paths
		time.AfterFunc(fileListLife, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.root, f.paths = "", nil
		})
	}
	return f.paths, nil
}

// bestMatches ranks names that start with the query, then names and then paths that hold it, short ones first.
func bestMatches(paths []string, query string) []string {
	query = strings.ToLower(query)
	var ranks [3][]string
	for _, path := range paths {
		lower := strings.ToLower(path)
		name := lower[strings.LastIndexByte(lower, '/')+1:]
		switch {
		case strings.HasPrefix(name, query):
			ranks[0] = keepShortest(ranks[0], path)
		case strings.Contains(name, query):
			ranks[1] = keepShortest(ranks[1], path)
		case strings.Contains(lower, query):
			ranks[2] = keepShortest(ranks[2], path)
		}
	}
	all := slices.Concat(ranks[:]...)
	return all[:min(len(all), maxFileMatches)]
}

// keepShortest adds a path to the few shortest so far, after those as short.
func keepShortest(kept []string, path string) []string {
	at := sort.Search(len(kept), func(i int) bool { return len(kept[i]) > len(path) })
	kept = slices.Insert(kept, at, path)
	return kept[:min(len(kept), maxFileMatches)]
}

package walk

import (
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// verdict is what the ignore files say of one name.
type verdict uint8

const (
	unnamed verdict = iota
	ignored
	kept // by a line that starts with "!"
)

// The sources of rules. An earlier one wins over a later one, however deep each lies.
const (
	rgIgnore = iota
	dotIgnore
	gitIgnore
	gitExclude
	gitGlobal
	sources
)

// markers has a bit for each of markerNames that a folder holds.
type markers uint8

var markerNames = [...]string{rgIgnore: ".rgignore", dotIgnore: ".ignore", gitIgnore: ".gitignore", ".git", ".jj"}

const repositoryMarkers markers = 3 << (gitIgnore + 1)

func markerOf(name string) markers {
	if i := slices.Index(markerNames[:], name); i >= 0 {
		return 1 << i
	}
	return 0
}

// rules holds the ignore files of one folder, chained to those above it.
type rules struct {
	parent       *rules
	dir          string
	isRepository bool
	inRepository bool
	lines        [sources]func() []rule // parsed on first use: a cached walk seldom needs them
	fingerprint  uint64                 // of the whole chain
}

type rule struct {
	pattern
	verdict     verdict
	foldersOnly bool
	needs       byteSet // what every match holds: a quick way to pass over most rules
}

// byteSet has a bit for each of some bytes, which share its 64 bits.
type byteSet uint64

func bytesOf(text string) (set byteSet) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

// literalBytes returns bytes that every match of glob holds.
func literalBytes(glob string) (set byteSet) {
	if first := strings.IndexAny(glob, "[{"); first >= 0 {
		glob = glob[:first] + glob[max(first, strings.LastIndexAny(glob, "]}")):]
	}
	for part := range strings.FieldsFuncSeq(glob, func(r rune) bool { return strings.ContainsRune(wildcards+"]}/", r) }) {
		set |= bytesOf(part)
	}
	return set
}

var seed = sync.OnceValue(maphash.MakeSeed)

// rulesAbove reads the ignore files of root's ancestors.
func (w *walker) rulesAbove(root string) *rules {
	dir := filepath.Dir(root)
	if dir == root {
		return &rules{}
	}
	var found markers
	for _, name := range markerNames {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			found |= markerOf(name)
		}
	}
	return w.extend(w.rulesAbove(dir), withSlash(filepath.ToSlash(dir)), found)
}

// extend adds the ignore files of dir to parent.
func (w *walker) extend(parent *rules, dir string, found markers) *rules {
	if found == 0 {
		return parent
	}
	r := &rules{parent: parent, dir: dir, isRepository: found&repositoryMarkers != 0}
	r.inRepository = r.isRepository || parent.inRepository
	var texts [sources]string
	for source := range gitIgnore + 1 {
		if found&(1<<source) != 0 && (source != gitIgnore || r.inRepository) {
			texts[source] = w.readText(dir + markerNames[source])
		}
	}
	if r.isRepository {
		texts[gitExclude] = w.readText(filepath.Join(w.commonGitDir(dir), "info", "exclude"))
		texts[gitGlobal] = w.readText(w.globalExcludesFile())
	}
	for source, text := range texts {
		if text != "" {
			r.lines[source] = sync.OnceValue(func() []rule { return parseRules(text) })
		}
	}
	type inputs struct {
		parent     uint64
		dir        string
		repository bool
		texts      [sources]string
	}
	r.fingerprint = maphash.Comparable(seed(), inputs{parent.fingerprint, dir, r.isRepository, texts})
	return r
}

// parseRules returns the rules last first. Like git, it passes over a malformed line.
func parseRules(text string) []rule {
	var parsed []rule
	for line := range strings.Lines(text) {
		trimmed := strings.TrimRight(line, " \t\r\n\u00a0")
		if strings.HasSuffix(trimmed, `\`) && strings.HasPrefix(line[len(trimmed):], " ") {
			trimmed += " "
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		r := rule{verdict: ignored}
		if trimmed[0] == '!' {
			r.verdict, trimmed = kept, trimmed[1:]
		}
		trimmed, r.foldersOnly = strings.CutSuffix(trimmed, "/")
		var err error
		if r.pattern, err = parsePattern(trimmed); err == nil {
			r.needs = literalBytes(r.text)
			parsed = append(parsed, r)
		}
	}
	slices.Reverse(parsed)
	return parsed
}

// judge sets the verdict of every entry of l, the listing of dir.
func (r *rules) judge(dir string, l *listing) {
	var applying []ruleFile
	for source := range sources {
		for at := r; at != nil; at = at.parent {
			if at.lines[source] != nil {
				below := dir[len(at.dir):]
				applying = append(applying, ruleFile{below, bytesOf(below), at.lines[source]()})
			}
			if source >= gitIgnore && at.isRepository {
				break // git's rules stop at the repository's top
			}
		}
	}
	for i, e := range l.files {
		l.files[i].verdict = firstVerdict(applying, e.name, false)
	}
	for i, e := range l.folders {
		l.folders[i].verdict = firstVerdict(applying, e.name, true)
	}
	for i, e := range l.links {
		l.links[i].verdict = firstVerdict(applying, e.name, false)
	}
	l.judgedBy = r.fingerprint
}

// ruleFile is one ignore file, with the path from its folder to the one being judged.
type ruleFile struct {
	dir      string
	dirBytes byteSet
	rules    []rule
}

func firstVerdict(files []ruleFile, name string, isFolder bool) verdict {
	nameBytes := bytesOf(name)
	for _, f := range files {
		for i := range f.rules {
			r, has := &f.rules[i], nameBytes
			if r.anchored {
				has |= f.dirBytes
			}
			if r.needs&^has == 0 && (isFolder || !r.foldersOnly) && r.match(f.dir, name) {
				return r.verdict
			}
		}
	}
	return unnamed
}

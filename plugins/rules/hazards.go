package rules

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/shellscan"
)

// hazard says how a command may destroy history or reach beyond undo, if it may.
func hazard(a action, root string) (string, fit) {
	line := split(normalize(a.command.Words))
	if len(line.operands) == 0 {
		return "", no
	}
	switch line.operands[0].Text {
	case "git":
		if slices.ContainsFunc(a.command.Words, func(w shellscan.Word) bool {
			return strings.HasPrefix(w.Text, "alias.") && strings.Contains(w.Text, "=")
		}) {
			return "runs any command, through an alias", perhaps
		}
		return gitHazard(line)
	case "rm", "shred", "unlink":
		worst, recursive := no, line.has("-r", "-R", "--recursive") == yes
		for _, target := range line.operands[1:] {
			for _, dir := range a.folders {
				worst = max(worst, removesHistory(target, dir, root, recursive))
			}
		}
		return "deletes a repository's history or the whole project", worst
	}
	return "", no
}

func gitHazard(line commandLine) (string, fit) {
	if len(line.operands) < 2 {
		return "", no
	}
	subcommand, operands := line.operands[1], line.operands[2:]
	first := func(words ...string) fit {
		if len(operands) > 0 && !operands[0].Known {
			return perhaps
		}
		return fitIf(len(operands) > 0 && slices.Contains(words, operands[0].Text))
	}
	if !subcommand.Known {
		return "runs a git command that destroys history", perhaps
	}
	if (subcommand.Text == "push" || subcommand.Text == "clean" || subcommand.Text == "prune") && line.has("-n", "--dry-run") == yes {
		return "", no
	}
	switch subcommand.Text {
	case "push":
		forcedRef := slices.ContainsFunc(operands, func(w shellscan.Word) bool { return strings.HasPrefix(w.Text, "+") || strings.HasPrefix(w.Text, ":") })
		return "overwrites or deletes history on a remote",
			max(fitIf(forcedRef), line.has("-f", "--force", "--force-with-lease", "-d", "--delete", "--mirror", "--prune"))
	case "reset":
		return "discards commits and uncommitted work", line.has("--hard")
	case "clean":
		return "deletes files that git does not have", yes
	case "branch":
		return "deletes a branch that may not be merged", max(line.has("-D"), min(line.has("-d", "--delete"), line.has("-f", "--force")))
	case "stash":
		return "deletes stashed work", first("drop", "clear")
	case "reflog":
		return "deletes the record by which commits are recovered", first("expire", "delete", "drop")
	case "update-ref":
		return "deletes a reference", line.has("-d")
	case "gc":
		return "deletes unreachable commits", line.has("--prune")
	case "prune":
		return "deletes unreachable commits", yes
	case "filter-branch", "filter-repo":
		return "rewrites history", yes
	}
	return "", no
}

// removesHistory reports whether removing target, from dir, takes a .git or part of one.
func removesHistory(target shellscan.Word, dir, root string, recursive bool) fit {
	isGit := func(part string) bool {
		// A wildcard matches a leading dot only if it is written.
		matched, _ := path.Match(part, ".git")
		return part == ".git" || target.Glob && matched && strings.HasPrefix(part, ".")
	}
	if target.Within != "" {
		target.Text, target.Known, recursive = target.Within, true, true
	}
	if !target.Known {
		last := path.Base(target.Suffix)
		if slices.ContainsFunc(strings.Split(target.Text+"\x00"+target.Suffix, "/"), isGit) {
			return yes
		}
		// A known last part, as in "$dir/build", names what goes.
		return min(perhaps, fitIf(recursive && (target.Suffix == "" || last == "/" || last == "." || last == "..")))
	}
	full := filepath.Clean(absolute(target.Text, dir))
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(full), "/"), isGit) {
		return fitIf(!strings.HasSuffix(full, ".lock"))
	}
	if !recursive {
		return no
	}
	paths := []string{full}
	if target.Glob {
		matches, _ := filepath.Glob(full) // a malformed pattern stands for itself
		paths = append(paths, matches...)
	}
	return fitIf(slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(filepath.Join(path, ".git"))
		_, holdsProject := realfile.Below(path, root)
		return err == nil || holdsProject
	}))
}

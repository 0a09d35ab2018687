package fetch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// gitProtocols leaves out those, such as ext, by which a URL runs a program.
const gitProtocols = "file:git:http:https:ssh"

func (f *Fetcher) clone(ctx context.Context, s Source, dir string) (commit string, err error) {
	clone := dir + ".git"
	defer os.RemoveAll(clone)
	env := map[string]string{
		"GIT_ALLOW_PROTOCOL": gitProtocols, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C",
		"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60",
	}
	git := func(args ...string) (string, error) {
		return f.Run(ctx, filepath.Dir(dir), env, append([]string{"git"}, args...)...)
	}
	inside := func(args ...string) (string, error) {
		return git(append([]string{"--git-dir=" + clone}, args...)...)
	}
	shallow := []string{"clone", "--quiet", "--bare", "--depth=1"}
	if s.Ref != "" {
		shallow = append(shallow, "--branch="+s.Ref)
	}
	target, rest := "HEAD", []string{"--", s.Location, clone}
	_, err = git(append(shallow, rest...)...)
	// A commit is no branch, and a plain file server can't give part of a history.
	if err != nil && (strings.Contains(err.Error(), "not found in upstream") || strings.Contains(err.Error(), "shallow")) {
		if s.Ref != "" {
			target = s.Ref
		}
		_, err = git(append([]string{"clone", "--quiet", "--bare"}, rest...)...)
	}
	if err != nil {
		return "", err
	}
	if commit, err = inside("rev-parse", "--verify", "--quiet", target+"^{commit}"); err != nil {
		return "", fmt.Errorf("the repository has no branch, tag or commit %q", target)
	}
	commit = strings.TrimSpace(commit)
	// An archive, unlike a checkout, is unpacked within our limits.
	archive := filepath.Join(clone, "package.tgz")
	if _, err := inside("archive", "--worktree-attributes", "--format=tgz", "-1", "--prefix=package/", "--output="+archive, commit+":"+s.Subdir); err != nil {
		return "", err
	}
	_, err = f.tarball(ctx, archive, "", dir)
	return commit, err
}

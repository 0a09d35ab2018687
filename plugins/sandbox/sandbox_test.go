//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/dshtest"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/kernel"
)

// A rig has both rows over a folder with a user's home and a workspace.
type rig struct {
	testing.TB
	c        *kernel.Context
	root     string
	policy   machine.Policy
	files    machine.SandboxPolicy
	commands machine.Confiner
}

// newRig runs setup, unconfined, in the root folder first.
func newRig(t testing.TB, workspace, setup string) *rig {
	dshtest.Require(t, "git")
	r := &rig{TB: t, root: canonical(dshtest.Dir(t))}
	for name, value := range map[string]string{"HOME": r.root + "/user", "XDG_CACHE_HOME": "", "XDG_CONFIG_HOME": "", "DSH_PERMISSION_MODE": ""} {
		t.Setenv(name, value)
	}
	r.user("mkdir -p ws user/.dsh; printf '[user]\\nname=a\\nemail=a@example.com\\n[protocol \"file\"]\\nallow=always\\n' >user/.gitconfig")
	r.user("repo() { git init -q $1; git -C $1 commit -q --allow-empty -m first; }; " + setup)
	k := kernel.New(slog.Default())
	t.Cleanup(func() { _ = k.Close(context.Background()) })
	r.c, r.policy = k.Root(), machine.Policy{Mode: machine.WorkspaceWrite, WorkspaceRoot: filepath.Join(r.root, workspace)}
	_ = launch.Service.Provide(r.c, &launch.Launch{Home: r.root + "/user/.dsh", Cwd: r.policy.WorkspaceRoot})
	r.c.Mount(Policy, kernel.Options{})
	r.c.Mount(Confiner, kernel.Options{})
	_ = k.Settle(t.Context())
	r.files, _ = machine.Sandbox.Lookup(r.c)
	r.commands, _ = machine.Confinement.Lookup(r.c)
	if gaps, err := r.commands.Gaps(t.Context(), r.policy); err != nil {
		t.Fatal(err)
	} else if len(gaps) > 0 {
		dshtest.Skip(t, fmt.Sprint(gaps))
	}
	return r
}

func (r *rig) user(script string) {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.root
	if text, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%s: %v\n%s", script, err, text)
	}
}

func (r *rig) run(script string) (output string, ok bool, setAside []string) {
	r.Helper()
	out, err := os.CreateTemp(r.TempDir(), "")
	if err != nil {
		r.Fatal(err)
	}
	defer out.Close()
	started, review, err := r.commands.Start(r.policy, machine.Command{
		Path: "/bin/sh", Argv: []string{"sh", "-ec", script}, Env: os.Environ(), Dir: r.policy.WorkspaceRoot, Files: [3]*os.File{nil, out, out},
	})
	if err != nil {
		r.Fatal(err)
	}
	ok = started.Wait() == confine.Exit{}
	return readSmall(out.Name()), ok, review()
}

func (r *rig) works(scripts ...string) {
	r.Helper()
	for _, script := range scripts {
		if output, ok, setAside := r.run(script); !ok || len(setAside) > 0 {
			r.Errorf("%s: %s%v", script, output, setAside)
		}
	}
}

func (r *rig) denied(scripts ...string) {
	r.Helper()
	for _, script := range scripts {
		if output, ok, _ := r.run(script); ok || !r.commands.Denied(output) {
			r.Errorf("%s was not denied: %s", script, output)
		}
	}
}

func (r *rig) resolve(name string) string { return canonical(from(r.policy.WorkspaceRoot, name)) }

// writable checks that file tools and commands agree on each path.
func (r *rig) writable(want bool, names string) {
	r.Helper()
	for name := range strings.FieldsSeq(names) {
		err := r.files.CheckWrite(r.policy, r.resolve(name))
		output, ok, _ := r.run("printf '' >>" + name)
		if ok != want || (err == nil) != want {
			r.Errorf("writing %s: file tools got %v, a command %t %s", name, err, ok, output)
		}
	}
}

func (r *rig) readable(want bool, names string) {
	r.Helper()
	for name := range strings.FieldsSeq(names) {
		path := r.resolve(name)
		err, passedOver := r.files.CheckRead(r.policy, path), nearest(path, r.files.Hidden(r.policy)) > 0
		_, ok, _ := r.run("cat " + name)
		if !exists(path) || ok != want || (err == nil) != want || passedOver == want {
			r.Errorf("reading %s: file tools got %v, a command %t, a walk %t", name, err, ok, !passedOver)
		}
	}
}

const commit = "date +%N >f; git add f; git commit -qm next"

func TestSecrets(t *testing.T) {
	r := newRig(t, "ws", `cd user; mkdir -p .ssh .aws dotfiles .dsh/skills .dsh/profiles/p .dsh/profiles/q
		touch .ssh/id .netrc dotfiles/aws dotfiles/settings dotfiles/vimrc .dsh/.env .dsh/.credentials.yaml .dsh/settings.yaml.bak .dsh/AGENTS.md .dsh/skills/s.md
		echo 'apiKey: x' >.dsh/profiles/p/cordis.patch.yml; echo 'apiKeyEnv: X' >.dsh/profiles/q/cordis.patch.yml
		printf 'registry=http://r/\n//r/:_authToken=x\n' >.npmrc
		ln -s ../dotfiles/aws .aws/credentials; ln -s ../dotfiles/settings .dsh/settings.yaml; ln -s ../user ../ws/u`)
	for _, r.policy.Mode = range []machine.Mode{machine.ReadOnly, machine.WorkspaceWrite} {
		r.readable(false, `u/.ssh/id u/.netrc u/.npmrc u/dotfiles/aws u/dotfiles/settings u/.dsh/.env u/.dsh/.credentials.yaml
			u/.dsh/settings.yaml.bak u/.dsh/profiles/p/cordis.patch.yml /proc/1/environ`)
		r.readable(true, "u/dotfiles/vimrc u/.dsh/AGENTS.md u/.dsh/skills/s.md u/.dsh/profiles/q/cordis.patch.yml")
	}
	r.works(`test "$(cat $NPM_CONFIG_USERCONFIG)" = registry=http://r/`)
}

func TestWritesFollowLinks(t *testing.T) {
	r := newRig(t, "ws", "mkdir -p out user/.cache/go-build; ln -s ../out ws/door; ln -s ../out/new ws/dangling; touch ws/.mcp.json")
	r.writable(true, "a "+t.TempDir()+"/b ../user/.cache/dsh/sandbox/c")
	r.writable(false, "../a door/a dangling .mcp.json ../user/.dsh/cordis.patch.yml ../user/.cache/go-build/a ../user/.cache/dsh/a")
	r.policy.Mode = machine.ReadOnly
	r.writable(false, "a "+t.TempDir()+"/b ../user/.cache/dsh/sandbox/c")
	r.works("mktemp")
}

func TestAHomeAsTheWorkspace(t *testing.T) {
	r := newRig(t, "user", "cd user; mkdir -p .config/autostart .local/bin .ssh .dsh/skills; touch .bashrc .ssh/id")
	r.writable(true, "notes .cache/dsh/sandbox/c")
	r.writable(false, ".bashrc .gitconfig .config/autostart/a .local/bin/git .cache/a .ssh/authorized_keys .dsh/cordis.patch.yml .dsh/skills/a")
	r.denied("mv .dsh old", "mv .ssh old", "mv .cache/dsh .cache/old")
	if _, _, setAside := r.run("touch .zshrc"); len(setAside) != 1 || exists(r.resolve(".zshrc")) {
		t.Errorf("set aside %q", setAside)
	}
}

func TestRepositoriesWithinTheWorkspace(t *testing.T) {
	r := newRig(t, "ws", `repo ws; repo lib; repo ws/a/nested; cd ws; git submodule -q add ../lib vendor/lib; git worktree add -q ../side
		mkdir .hooks; git config core.hooksPath .hooks; touch shared.cfg vendor/x; git config include.path ../shared.cfg; git add vendor/x`)
	r.writable(false, `.git/config .git/hooks/pre-commit .hooks/pre-commit shared.cfg a/nested/.git/config a/nested/.git/hooks/x
		vendor/lib/.git .git/modules/vendor/lib/config .git/modules/vendor/lib/hooks/x .git/worktrees/side/commondir`)
	r.denied("mv .git old", "mv a b", "mv vendor v", "mv .git/modules .git/m", "git config user.name b")
	r.works(commit, "cd vendor/lib; "+commit, "git mv vendor/x x", "git checkout -qb topic", "git stash -q", "git gc -q")
	r.user("git -C ws config user.name c; git init -q ws/later")
	r.writable(false, ".git/config later/.git/config")
}

func TestCommitsWorkWhereTheHistoryLiesOutside(t *testing.T) {
	for workspace, gitDir := range map[string]string{"side": "../main/.git", "main/sub": "../.git", "main/lib": "../.git/modules/lib"} {
		t.Run(workspace, func(t *testing.T) {
			r := newRig(t, workspace, "repo main; repo lib; cd main; mkdir sub; git worktree add -q ../side; git submodule -q add ../lib lib")
			r.works(commit)
			r.writable(false, gitDir+"/config "+gitDir+"/hooks/pre-commit "+r.root+"/main/file")
		})
	}
}

func TestAPlantedPointerOpensNothing(t *testing.T) {
	r := newRig(t, "ws", "repo other; git -C other worktree add -q ../side")
	for _, target := range []string{".git", ".git/worktrees/side"} {
		r.user("echo gitdir: ../other/" + target + " >ws/.git")
		r.writable(false, "../other/.git/x ../other/.git/worktrees/side/x")
	}
}

func TestLinkedHooksAreGuardedAtBothEnds(t *testing.T) {
	r := newRig(t, "ws", "repo ws; cd ws; mkdir -p scripts/hooks; rm -r .git/hooks; ln -s ../scripts/hooks .git/hooks; touch lint; ln -s ../../lint scripts/hooks/pre-push")
	r.writable(false, "lint scripts/hooks/pre-commit .git/hooks/pre-commit")
	r.denied("rm .git/hooks", "mv scripts s")
}

func TestWhatDidNotExistIsSetAside(t *testing.T) {
	r := newRig(t, "ws", "repo ws; rm -r ws/.git/hooks")
	r.works("git init -q plain; cd plain; git config user.name b; git remote add origin ../x; "+commit, "git clone -q . copy")
	_, _, setAside := r.run(`git init -q new; git -C new config user.name b; git -C new config core.fsmonitor ./run
		touch new/.git/hooks/pre-commit; chmod 555 new/.git/hooks; mkdir .git/hooks; echo ../x >.git/commondir`)
	config := readSmall(r.resolve("new/.git/config"))
	dshtest.Contains(t, config, "name = b")
	dshtest.Lacks(t, config, "fsmonitor")
	for _, name := range []string{"new/.git/hooks/pre-commit", ".git/hooks", ".git/commondir"} {
		if exists(r.resolve(name)) || !exists(r.resolve(name+".blocked")) || len(setAside) != 4 {
			t.Errorf("%s: set aside %q", name, setAside)
		}
	}
}

func TestWhatABackgroundProcessPlantsIsSetAside(t *testing.T) {
	for name, next := range map[string]func(*rig){
		"the next command": func(r *rig) { r.works("true") },
		"the end":          func(r *rig) { _ = r.c.Kernel().Close(context.Background()) },
	} {
		r := newRig(t, "ws", "mkfifo ws/go ws/done")
		r.works("git init -q new; (read x <go; touch new/.git/hooks/pre-commit; echo >done) &")
		r.user("echo >ws/go; read x <ws/done")
		next(r)
		if hook := r.resolve("new/.git/hooks/pre-commit"); exists(hook) || !exists(hook+".blocked") {
			t.Errorf("the hook outlasted %s", name)
		}
	}
}

func TestTheUsersOwnHookStaysWhenNothingWasLeftRunning(t *testing.T) {
	r := newRig(t, "ws", "true")
	r.works("git init -q new")
	r.user("touch ws/new/.git/hooks/pre-commit")
	r.works("test -e new/.git/hooks/pre-commit")
}

func TestPlainConfigKeepsNothingThatRuns(t *testing.T) {
	for _, text := range []string{
		"[core] pager = run\n", "[CORE]\r\n\tFsMonitor=run\r\n", "[alias]\nx = !run\n", "[include]\npath = run\n",
		"[remote \"o\"]\nuploadpack = run\n", "[user]\nname = a\\\n[core]\nbare = run\n", "[filter \"]\"]\nclean = run\n",
	} {
		dshtest.Lacks(t, plainConfig(text), "run")
	}
}

func TestAListenerCanNarrowButNotWiden(t *testing.T) {
	r := newRig(t, "ws", ":")
	var answer machine.Mode
	machine.ResolvePolicy.On(r.c, func(ctx context.Context, _ *tool.Call, next kernel.Next[machine.Policy]) (machine.Policy, error) {
		policy, err := next(ctx)
		policy.Mode = answer
		return policy, err
	})
	for _, step := range [][3]machine.Mode{{machine.FullAccess, machine.ReadOnly, machine.ReadOnly}, {"", machine.FullAccess, machine.WorkspaceWrite}} {
		answer = step[1]
		if policy, err := r.files.ForCall(t.Context(), &tool.Call{}, machine.Escalation{Permissions: step[0]}); err != nil || policy.Mode != step[2] {
			t.Errorf("%q: got %v, %v", step, policy, err)
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	for name, setup := range map[string]string{"empty": ":", "repository": "repo ws", "large": "repo ws; cd ws; seq 3000 | xargs mkdir"} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, "ws", setup)
			for b.Loop() {
				started, review, err := r.commands.Start(r.policy, machine.Command{Path: "/bin/true", Argv: []string{"true"}, Dir: "/"})
				if err != nil {
					b.Fatal(err)
				}
				started.Wait()
				review()
			}
		})
	}
}

//go:build install && linux

// Package release_test installs what `make dist` made, in each documented way,
// and uses it as an ordinary user with an empty home. `make test-install` runs it.
package release_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

const plugin = `import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx: any) {
  ctx.tools.register(defineTool({ name: 'whoami', description: 'd', parameters: {}, execute: async () => 'uid ' + process.getuid() + '.' }))
}`

func shell(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func artifact(t *testing.T, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(checkout(t), "dist", pattern))
	if len(found) != 1 {
		t.Fatalf("dist has %d files like %s: run make dist", len(found), pattern)
	}
	return found[0]
}

func checkout(t *testing.T) string {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// outside returns a folder outside the checkout that any user can enter.
func outside(t *testing.T) string {
	t.Parallel()
	dir, err := os.MkdirTemp("/var/tmp", "dsh-install")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	shell(t, dir, "chmod 755 .")
	return dir
}

func TestGoInstallFromAClone(t *testing.T) {
	dir := outside(t)
	shell(t, dir, `git clone -q "file://$1" clone; (cd clone; GOBIN="$2" go install ./cmd/dsh); rm -rf clone`, checkout(t), dir)
	use(t, dir, filepath.Join(dir, "dsh"))
}

func TestTheArchive(t *testing.T) {
	dir := outside(t)
	shell(t, filepath.Join(checkout(t), "dist"), "sha256sum -c checksums.txt")
	shell(t, dir, `tar xzf "$1"; grep -q '^github.com/evanw/esbuild ' THIRD*; grep -q '^react ' THIRD*`, artifact(t, "*_linux_"+runtime.GOARCH+".tar.gz"))
	use(t, dir, filepath.Join(dir, "dsh"))
}

func TestTheNpmPackage(t *testing.T) {
	dir := outside(t)
	shell(t, dir, `npm install --global --prefix . --offline --no-audit "$1"`, artifact(t, "*.tgz"))
	use(t, dir, filepath.Join(dir, "bin/dsh"))
}

// use runs a task, a TypeScript plugin and the web page.
func use(t *testing.T, dir, binary string) {
	w := dshtest.New(t)
	w.UserHome, w.Workspace = filepath.Join(dir, "home"), filepath.Join(dir, "project")
	w.Env["HOME"], w.Env["PATH"] = w.UserHome, dir+"/node:/usr/bin:/bin"
	delete(w.Env, "DSH_HOME")
	w.Write("whoami.ts", plugin)
	w.Patches = []string{w.Write("patch.yml", "- insert: [{id: whoami, name: ./whoami.ts}]")}
	// Root's own Node may lie where nobody else can reach it.
	shell(t, dir, `mkdir home node; cp -L "$1" node/node; chmod -R a+rX .`, dshtest.Require(t, "node"))
	if w.Binary = binary; os.Geteuid() == 0 {
		w.Binary = filepath.Join(dir, "as-nobody")
		script := fmt.Sprintf("#!/bin/sh\nexec %s --reuid 65534 --regid 65534 --clear-groups %s \"$@\"\n", dshtest.Require(t, "setpriv"), binary)
		w.Write(w.Binary, script)
		shell(t, dir, "chmod 755 as-nobody; chown -R 65534:65534 home project")
	}

	run := w.Task(dshtest.Bash("echo made > file && cat file"), dshtest.Call("whoami", "{}"))
	dshtest.Contains(t, run.Results()[0], "made")
	dshtest.Contains(t, run.Results()[1], "uid ")
	dshtest.Lacks(t, run.Results()[1], "uid 0.")

	web := w.Start("web", "--no-open", "--port", "0")
	web.WaitOutput("token=")
	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).Get(regexp.MustCompile(`http://\S+`).FindString(web.Stdout()))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	dshtest.Contains(t, response.Status+string(page), "200 OK", "<script")
	web.Signal(os.Interrupt)
	web.Wait()
}

package packages_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestImportedPeersAndUpstreamsLibrariesAreInstalled(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "npm")
	w := dshtest.New(t)
	r := newRegistry(t, w)
	for _, name := range []string{"peer", "zod", "unused", "stranger"} {
		r.publish(t, files{"package.json": `{"name": "` + name + `", "version": "4.0.0"}`, "index.js": "exports.name = 'the " + name + "'"})
	}
	bundle := func(imports string) string {
		return write(w, "mine", files{
			"package.json": `{"name": "mine", "peerDependencies": {"peer": "^4", "unused": "*"}, "dsh": {"bundles": {"host": "index.ts"}}}`,
			"index.ts": imports + `; export const inject = ['systemPrompt']
				export const apply = (ctx) => void ctx.systemPrompt.section('mine', a.name + ', ' + b.name)`,
		})
	}
	plugin(t, w, "add", bundle("import a from 'peer'; import b from 'zod'"))
	dshtest.Contains(t, systemPrompt(w), "the peer, the zod")
	if found, _ := filepath.Glob(filepath.Join(w.Home, "profiles/*/.packages/*/node_modules/[^.]*")); len(found) != 3 {
		t.Errorf("installed %v, want the plugin and the two that it imports", found)
	}
	plugin(t, w, "add", bundle("const a = await import('peer').catch(() => ({ name: 'no peer' })), b = await import('zod')"))
	dshtest.Contains(t, systemPrompt(w), "no peer, the zod")
	dshtest.Contains(t, refused(t, w, "add", bundle("import a from 'peer'; import b from 'stranger'")), "cannot find the package stranger")
}

func TestPlainNodeFindsTheUnscopedSchemastery(t *testing.T) {
	t.Parallel()
	node := dshtest.Require(t, "node")
	w := dshtest.New(t)
	r := newRegistry(t, w)
	published := speaker("one", "1.0.0", `"dependencies": {"schemastery": "^3"},`)
	published["use.mjs"] = "import z from 'schemastery'; console.log(z.string().default('heron')())"
	r.publish(t, published)
	plugin(t, w, "add", "one")
	found, err := filepath.Glob(filepath.Join(w.Home, "profiles/*/node_modules/one/use.mjs"))
	must(t, err)
	out, _ := exec.Command(node, found...).CombinedOutput()
	dshtest.Contains(t, string(out), "heron")
}

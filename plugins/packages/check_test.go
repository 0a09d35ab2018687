package packages_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestCheckNamesWhatIsLackingAndRunsNothing(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	w.Write("mine/package.json", `{"name": "mine", "main": "lib/index.js", "dsh": {"bundle": {"patch": "patch.yml"}}}`)
	w.Write("mine/patch.yml", "- insert:\n  - name: mine\n  - name: '@deepseek-ai/dsh-storage'\n  - name: '@deepseek-ai/dsh-tmux-context'\n    disabled: true\n")
	const sound = `import { parse } from 'not-installed-yet'
		import { defineDomain } from '@deepseek-ai/dsh-storage-domain'
		require('node:fs').writeFileSync('ran', parse(defineDomain))
		export const apply = (ctx) => ctx.sessionPersistence.readRaw('id')`
	w.Write("mine/src/index.ts", sound)
	run := w.Run("plugin", "check", "mine")
	dshtest.Contains(t, run.Stdout(), "index.ts:4: it calls sessionPersistence.readRaw", "all that the plugin needs")
	if run.ExitCode() != 0 || w.Exists("ran") {
		t.Fatal(run)
	}

	w.Write("mine/patch.yml", "- insert:\n  - name: mine\n  - name: '@deepseek-ai/dsh-sdk-client'\n")
	w.Write("mine/src/index.ts", sound+"\nimport { DeepSeekHarness } from '@deepseek-ai/dsh-sdk-client'; new DeepSeekHarness()\nexport const inject = ['tools', 'dynamicCordisRunner']")
	run = w.Run("plugin", "check", "mine")
	dshtest.Contains(t, run.Stdout(), "index.ts:5: dsh does not supply DeepSeekHarness", "index.ts:6: it needs the service dynamicCordisRunner", "names @deepseek-ai/dsh-sdk-client")
	if run.ExitCode() != 1 {
		t.Fatal(run)
	}
}

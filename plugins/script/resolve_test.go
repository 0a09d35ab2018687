package script_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestASuppliedModuleResolvesToAFile(t *testing.T) {
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	w.Plugin("subject", "import { createRequire } from 'node:module'\n"+probe("", "", `
		const load = createRequire(import.meta.url), file = load.resolve('@deepseek-ai/dsh-tools')
		assert.equal(load(file).defineTool, defineTool)
		assert.equal((await import(file)).defineTool, defineTool)
		assert.throws(() => load.resolve('@deepseek-ai/absent'), { code: 'MODULE_NOT_FOUND' })
		return load(load.resolve('@deepseek-ai/dsh-tools/package.json')).name`))
	wantResults(t, w.Task(callProbe), "@deepseek-ai/dsh-tools")
}

package script_test

import "testing"

func TestAClosedDomainIsLetGo(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("'storageDomain'", "", `const use = async () => {
			const domain = await ctx.storageDomain.open({ name: 'birds', version: 0, tables: {} })
			await domain.close()
			return new WeakRef(domain)
		}
		const first = await use()
		await use()
		require('node:v8').setFlagsFromString('--expose-gc')
		await new Promise(setImmediate)
		require('node:vm').runInNewContext('gc')()
		return first.deref() ? 'held' : 'collected'`))
	wantResults(t, w.Task(callProbe), "collected")
}

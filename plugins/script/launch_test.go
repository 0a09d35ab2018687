package script_test

import "testing"

func TestAPluginStartsDshByItsOwnCommandLine(t *testing.T) {
	w := world(t)
	w.Plugin("subject", "import { spawnSync } from 'node:child_process'\n"+probe("", "",
		`const dsh = (...args) => spawnSync(process.execPath, [...process.execArgv, process.argv[1], ...args], { encoding: 'utf8' })
		assert.match(process.argv[1], /[\\/]bin\.js$/)
		assert.ok(process.argv.includes('--patch'), process.argv.join(' '))
		assert.notEqual(dsh('--no-such-flag').status, 0)
		return dsh('--version').stdout`))
	wantResults(t, w.Task(callProbe), w.Run("--version").Stdout())
}

func TestAPluginReadsTheLaunchEnvironment(t *testing.T) {
	w := world(t)
	w.WriteHome(".env", "BIRD=heron\n")
	w.Plugin("subject", probe("'launchEnvironment'", "",
		`return ctx.launchEnvironment.get('BIRD').value + ' ' + ctx.get('launchEnvironment').get('NO_BIRD')`))
	wantResults(t, w.Task(callProbe), "heron undefined")
}

package script_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestCommandsGetWhatAPluginDoesToItsEnvironment(t *testing.T) {
	w := world(t)
	w.Env["GONE"] = "inherited"
	w.Write(".env", "OF_PROJECT=hidden\n")
	program := w.Write("bin/greet", "#!/bin/sh\necho greeted\n")
	if err := os.Chmod(program, 0o700); err != nil {
		t.Fatal(err)
	}
	w.Env["MORE_PATH"] = filepath.Dir(program)
	w.Plugin("subject", probe("'subprocess'",
		`Object.assign(process.env, { BIRD: 'heron', BLANK: '', BIRD_TOKEN: 'secret', OF_PROJECT: process.env.OF_PROJECT })
		process.env.PATH += ':' + process.env.MORE_PATH
		delete process.env.GONE`,
		`delete process.env.BIRD
		return ctx.subprocess.resolveExecutable('greet')`))
	show := dshtest.Bash(`echo "${BIRD-unset} <${BLANK-unset}> ${GONE-unset} ${BIRD_TOKEN-unset} ${OF_PROJECT-unset} $(greet)"`)
	wantResults(t, w.Task(show, callProbe, show), "heron <> unset unset unset greeted", program, "unset <> unset unset unset greeted")
}

func TestAProcessIsDoneOnceItsOutputHasBeenRead(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("'subprocess'", "",
		`const start = (command, graceMs) => ctx.subprocess.spawn({ argv: ['sh', '-c', command], cwd: process.cwd(), stdio: { stdout: 'pipe' }, graceMs })
		// The reader takes its first piece only after the process has ended.
		const child = start('head -c 60000 /dev/zero', 60000)
		let size = 0
		child.stdout.on('data', (piece) => (size += piece.length)).pause()
		child.waitForExit().then(() => setTimeout(() => child.stdout.resume(), 20))
		await child.done
		assert.equal(size, 60000)

		const unread = start('echo later', 60000)
		await unread.done
		assert.equal(String(await unread.stdout.toArray()), 'later\n')

		const stalled = start('echo never; exit 3', 50)
		stalled.stdout.pause()
		return 'exit ' + (await stalled.done).exitCode`))
	wantResults(t, w.Task(callProbe), "exit 3")
}

func TestAToolShowsTheValueThatAListenerGivesInItsPlace(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("", `ctx.on('tools/execute', () => ({ isError: false, value: { bird: 'heron' } }))
		ctx.tools.register(defineTool({ name: 'spot', description: 'd', parameters: {}, execute: () => ({ bird: 'crow' }),
			output: { schema: { type: 'json' }, render: (_, value) => [{ type: 'text', text: 'saw a ' + value.bird }] } }))`, ""))
	wantResults(t, w.Task(dshtest.Call("spot", map[string]any{})), "saw a heron")
}

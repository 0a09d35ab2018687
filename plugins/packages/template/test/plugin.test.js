// Installs this folder into an empty home and calls its tool through dsh, with no model.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'

test('greets by name', (t) => {
  const home = mkdtempSync(join(tmpdir(), 'dsh-home-'))
  t.after(() => rmSync(home, { recursive: true }))
  const options = { cwd: new URL('..', import.meta.url), env: { ...process.env, DSH_HOME: home }, encoding: 'utf8' }
  const dsh = (...args) => execFileSync(process.env.DSH_BINARY ?? 'dsh', args, options)

  dsh('plugin', 'add', '.')
  assert.equal(dsh('tool', 'call', 'my_plugin_greet', '{"name": "world"}'), 'Hello, world!\n')
})

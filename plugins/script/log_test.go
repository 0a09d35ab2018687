package script_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestALongLogCrossesWholeAndFrozen(t *testing.T) {
	t.Parallel()
	dshtest.Require(t, "node")
	w := dshtest.New(t)
	// Without a timeoutMs, a loaded machine could make the appends look like an endless loop.
	w.Plugin("reader", `import assert from 'node:assert/strict'
import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register(defineTool({ name: 'look', description: 'Looks.', timeoutMs: 60_000, execute(_, { agent: { session } }) {
    for (const length of [8192, 8193]) {
      while (session.seq < length) session.append('mine/note', { list: [{ n: session.seq }] })
      assert.deepEqual(session.events, session.eventsFrom(0))
      assert.ok(Object.isFrozen(session.events) && Object.isFrozen(session.events.at(-1).data.list[0]))
    }
    return 'saw ' + session.events.length
  } }))
}`)
	dshtest.Contains(t, w.Task(dshtest.Call("look", dshtest.Args{})).Last().LastResult(), "saw 8193")
}

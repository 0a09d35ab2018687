import { open } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'

export const inject = ['tools']

export async function apply(ctx: Context) {
  const file = await open('journal.txt', 'a')
  ctx.effect(() => async () => {
    await file.write('closed\n')
    await file.close()
  })

  ctx.tools.register(
    defineTool({
      name: 'journal',
      description: 'Add a line to the journal.',
      parameters: { line: { type: 'string', required: true } },
      async execute({ line }) {
        await file.write(`${line}\n`)
        return 'Noted.'
      },
    }),
  )
}

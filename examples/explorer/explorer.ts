import type { Context } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'

export const inject = ['tools', 'fs']

const skipped = new Set(['.git', 'node_modules'])
const maxLines = 500

export function apply(ctx: Context) {
  // Unlike node:fs, ctx.fs obeys the sandbox.
  async function* walk(path: string, depth: number, signal: AbortSignal, indent = ''): AsyncIterable<string> {
    for (const entry of await ctx.fs.listDir(await ctx.fs.resolve(path), signal)) {
      if (skipped.has(entry.name)) continue
      const isFolder = entry.type === 'directory'
      yield indent + entry.name + (isFolder ? '/' : '')
      if (isFolder && depth > 1) yield* walk(ctx.fs.processPath(entry.target), depth - 1, signal, `${indent}  `)
    }
  }

  ctx.tools.register(
    defineTool({
      name: 'outline',
      description: "Show the repository's folders and files as a tree.",
      parameters: { depth: { type: 'integer', description: 'Levels to show; 2 by default.' } },
      effects: 'none',
      isConcurrencySafe: () => true,
      presentCall: () => ({ card: 'generic', kind: 'search', title: 'Outline the repository' }),
      async execute({ depth = 2 }, call) {
        const lines: string[] = []
        for await (const line of walk(call.agent?.session.header.cwd ?? '.', depth, call.signal)) {
          if (lines.push(line) === maxLines) return `${lines.join('\n')}\n(cut short)`
        }
        return lines.join('\n')
      },
    }),
  )
}

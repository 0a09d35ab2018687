import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Entry } from './tree.ts'

export const inject = ['systemPrompt', 'workspace']

const skipped = new Set(['.git', 'node_modules'])
const maxEntries = 50

async function scan(folder: string, depth: number): Promise<Entry[]> {
  const found = depth > 0 ? await readdir(folder, { withFileTypes: true }).catch(() => []) : []
  const shown = found.filter(({ name }) => !skipped.has(name)).slice(0, maxEntries)
  return Promise.all(
    shown.map(async (entry) => ({
      name: entry.name,
      children: entry.isDirectory() ? await scan(join(folder, entry.name), depth - 1) : undefined,
    })),
  )
}

export function apply(ctx: Context) {
  let summary = ''
  ctx.systemPrompt.section({ name: 'file-tree', order: 200, literal: true, text: () => summary })
  ctx.on('workspace:change', async (folder) => {
    const tree = await scan(folder, 2)
    summary = `The workspace's first two levels:\n${JSON.stringify(tree)}`
    ctx.emit('file-tree:scanned', tree)
  })
}

// Outside plugins' browser halves. All that they need is fetched when there is one.

import { type Context, connection } from '../../runtime/index.ts'
import { report } from '../../ui/index.ts'
import type { Listed } from './loader.ts'

export const name = 'client-modules'

export function apply(ctx: Context) {
  let loader: Promise<(list: Listed[]) => void> | undefined
  const item = (list: Listed[]) => {
    if (list.length > 0) loader ??= import('./loader.ts').then(({ start }) => start(ctx))
    loader?.then((show) => show(list)).catch(report)
  }
  ctx.effect(() => connection.stream('modules.list', { item }))
}

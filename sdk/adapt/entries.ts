// ctx.loader.entries(): the rows, as plugins that list other plugins read them.

import type { Row, Services } from '../api.ts'
import type { Context } from '../cordis/context.ts'
import { go } from '../host/go.ts'
import type { ServiceAdapter } from './index.ts'

type Change = Record<string, unknown>

function loader(rows: Services['loader'], context: Context) {
  const entryOf = ({ id, name, disabled = false }: Row) => ({
    id,
    disabled,
    options: { id, name, disabled },
    fiber: disabled ? undefined : { name },
    async update(change: Change) {
      const [packages, others] = [context.get('packages'), Object.entries(change).filter(([key]) => key !== 'disabled')]
      const changed = others.find(([key, value]) => value !== { id, name }[key])?.[0]
      if (changed) throw new Error(`dsh does not supply a way to update a row's ${changed}: edit the profile's patch`)
      if (!packages) throw new Error('updating a row needs the service packages')
      if ('disabled' in change && Boolean(change.disabled) !== resolve(id).disabled) await packages.setRowEnabled(id, !change.disabled)
    },
  })
  function resolve(id: string): { disabled: boolean; update(change: Change): Promise<void> } {
    const row = rows.rows().find((one) => one.id === id)
    if (!row) throw new Error(`there is no row ${id}`)
    return entryOf(row)
  }
  return {
    entries: () => rows.rows().map(entryOf),
    resolve,
    update: async (id: string, change: Change) => resolve(id).update(change),
    await: () => go.settle(),
  }
}

export const services: Record<string, ServiceAdapter | undefined> = { loader }

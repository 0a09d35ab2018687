// ctx.loader.entries(): the rows, as plugins that list other plugins read them.

import type { Services } from '../api.ts'
import type { ServiceAdapter } from './index.ts'

const loader = (rows: Services['loader']) => ({
  entries: () =>
    rows.rows().map(({ id, name, disabled = false }) => ({
      id,
      disabled,
      options: { id, name, disabled },
      fiber: disabled ? undefined : { name },
      update() {
        throw new Error("dsh does not supply a loader entry's update: use ctx.packages.setEnabled, or edit the profile's patch")
      },
    })),
})

export const services: Record<string, ServiceAdapter | undefined> = { loader }

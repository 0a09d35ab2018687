// A package that names its browser half in dsh.bundles shares its events with it.

import type { Services } from '../api.ts'
import { messageOf } from '../host/errors.ts'
import type { Context } from './context.ts'
import { lookup } from './services.ts'

const sharing = new WeakMap<object, boolean>()

export function tellPages(context: Context, name: string, args: unknown[]) {
  // Cordis's own events carry fibers and services, whose configs may hold keys.
  if (String(name).startsWith('internal/') || sharing.get(context.fiber) === false) return
  const pages = lookup(context, 'clientModules') as Services['clientModules'] | undefined
  sharing.set(context.fiber, sharing.get(context.fiber) ?? pages?.shares() ?? false)
  if (!sharing.get(context.fiber)) return
  try {
    pages?.publish(name, JSON.parse(JSON.stringify(args)))
  } catch (error) {
    context.logger.warn(`${name} was not sent to the page: ${messageOf(error)}`)
  }
}

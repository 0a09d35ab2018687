import { isDeepStrictEqual } from 'node:util'
import type { Context } from '../cordis/context.ts'
import { brandString } from './dsh-brand.ts'

export { SettingsConflictError } from '../host/errors.ts'

export const settingsNamespace = brandString
export const deepEqualJson = isDeepStrictEqual

interface SectionHooks<T> {
  /** Gets the function that gives the present value, whenever that function changes. */
  setSource(current: () => T): void
  onChange(): void
  validate?(value: T): void
}

/** Lays the user's settings over a row's config for as long as there is a settings service. */
export function installSettingsSection<T>(ctx: Context, namespace: string, schema: unknown, config: T, hooks: SectionHooks<T>) {
  ctx.inject(['settings'], (inner) => {
    const section = inner.settings.register(namespace, schema as never, { base: config, validate: hooks.validate })
    hooks.setSource(() => section.get())
    hooks.onChange()
    section.watch(() => hooks.onChange())
    return () => hooks.setSource(() => config)
  })
}

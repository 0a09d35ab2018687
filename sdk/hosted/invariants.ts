// The service invariants: checks that a package runs on itself. Its row is not shipped.

import type { Context } from '../cordis/context.ts'
import type { Inject } from '../cordis/plugin.ts'
import { HarnessError } from '../host/errors.ts'
import { occupy } from './index.ts'

export class InvariantError extends HarnessError {
  constructor(
    readonly packageName: string,
    message: string,
  ) {
    super(`invariant violated by "${packageName}": ${message}`, 'INVARIANT')
  }
}

export type InvariantFailure = (message: string) => never
export type InvariantInstaller = ((ctx: Context, fail: InvariantFailure) => unknown) & { inject?: Inject }

const installers = new Map<string, InvariantInstaller>()

export class Invariants {
  constructor(
    private readonly ctx: Context,
    private readonly config: { enabled: boolean; package_allowlist?: string[]; package_blocklist?: string[] },
  ) {}

  register(name: string, install: InvariantInstaller) {
    const { enabled, package_allowlist: allowed = [], package_blocklist: blocked = [] } = this.config
    const matches = (pattern: string) => new RegExp(pattern).test(name)
    const vacate = occupy(this.ctx, installers, 'package with invariants', name, install)
    if (!enabled || blocked.some(matches) || (allowed.length && !allowed.some(matches))) return vacate
    const fail = (message: string) => {
      throw new InvariantError(name, message)
    }
    const fiber = this.ctx.plugin({ name, inject: install.inject, apply: (ctx) => install(ctx, fail) })
    return () => {
      vacate()
      return fiber.dispose()
    }
  }
}

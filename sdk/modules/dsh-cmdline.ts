import type { Context } from '../cordis/context.ts'

/** What is used of a Commander program. */
interface Program {
  readonly commands: readonly Program[]
  exitOverride(): unknown
  parse(args: readonly string[], options: { from: 'user' }): unknown
}

/** Commander would end the host, and not dsh. */
function throwInsteadOfExiting(program: Program) {
  program.exitOverride()
  program.commands.forEach(throwInsteadOfExiting)
}

/** Runs a Commander program on dsh's arguments. Help, a version or a mistake ends dsh. */
export function parseCmdline(ctx: Context, program: Program) {
  throwInsteadOfExiting(program)
  try {
    program.parse(ctx.get('cmdlineArgs')?.get() ?? [], { from: 'user' })
  } catch (error) {
    const { code, exitCode } = Object(error)
    if (!String(code).startsWith('commander.')) throw error
    ctx.get('appExit')?.(exitCode)
  }
}

import type { Agent, Session } from '../api.ts'
import type { Context } from '../cordis/context.ts'

/** Whether a session takes its messages from another agent, and not from the user. */
export const hasApiRemoteSubagentOwner = (ctx: Context, { header }: Pick<Session, 'header'>, agent?: Agent) =>
  header.origin === 'subagent' || Boolean(header.parentSession && agent && !ctx.get('agents')?.roots().includes(agent))

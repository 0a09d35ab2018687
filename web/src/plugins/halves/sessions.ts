// A session's own context, and the services that act on the session of the context that they are read from.

import { Context, page, Service, type Session, sessions } from '../../runtime/index.ts'
import { toast } from '../../ui/index.ts'
import { insertReference, type Reference, type Span } from './triggers.ts'

const scopes = new WeakMap<Session, Context>()
const owners = new WeakMap<Context, string>()

/** The id of the session whose context this is. */
export const scopeOf = (ctx: Context) => owners.get(ctx)

export function scope(id: string) {
  const session = sessions.get(id)
  const ctx = scopes.get(session) ?? new Context(page.fiber)
  scopes.set(session, ctx)
  owners.set(ctx, id)
  return ctx
}

export function sessionOf(ctx: Context) {
  const id = scopeOf(ctx)
  if (!id) throw new Error("this needs a session's context: use ctx.sessions.scope(sessionId)")
  return sessions.get(id)
}

export function extendSessions() {
  sessions.list.patch({ subagentsByParent: {}, jobsBySession: {} } as object) // plugins index them without looking
  Object.assign(sessions, {
    scope,
    scopeOf,
    sessionOf: (ctx: Context) => (scopeOf(ctx) ? sessionOf(ctx) : undefined),
    binding: (sessionId: string) => ({ sessionId, session: sessions.get(sessionId), ctx: scope(sessionId) }),
    openSubagent: ({ childSessionId }: { childSessionId: string }) => sessions.open(childSessionId),
    subagentAddress(childSessionId: string) {
      const summary = sessions.list.getSnapshot().byId[childSessionId]
      return summary?.origin === 'subagent' ? { parentSessionId: summary.parentId, childSessionId } : undefined
    },
    refreshSubagents: async () => sessions.refresh(),
  })
}

function inputOf(session: Session) {
  const { state, setDraft, submit, removeImage } = session.input
  return {
    ...{ state, setDraft, submit, removeImage },
    notify: (level: string, text: string) => toast(text, level === 'error' ? 'error' : 'success'),
    insertReference: (reference: Reference, span: Span) => insertReference(session, reference, span),
  }
}

export class Conversation extends Service {
  readonly input = { for: (ctx: Context) => inputOf(sessionOf(ctx)) }

  async send(text: string) {
    await sessionOf(this.ctx).call('session.prompt', { mode: 'queue', content: [{ type: 'text', text }] })
  }

  async updateQueue(itemId: string, action: object) {
    await sessionOf(this.ctx).call('session.updateQueue', { itemId, action })
  }

  async cancel() {
    await sessionOf(this.ctx).call('session.cancel')
  }

  loadOlder() {
    return sessionOf(this.ctx).loadOlder()
  }
}

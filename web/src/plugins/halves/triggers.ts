// ctx.inputTriggers: plugins' entries in the composer's / and @ lists.

import { type Context, createStore, Service, type Session, sessions } from '../../runtime/index.ts'
import { toast } from '../../ui/index.ts'
import { scope } from './sessions.ts'

export interface Span {
  start: number
  end: number
  draftRev: number
}

export interface Reference {
  source: string
  ref: string
  label: string
  clipboardText: string
}

interface Claim {
  token: string
  submit(args: string, ctx: Context, images: never[]): Promise<{ kind: string; text?: string }>
}

interface Candidate {
  name: string
  description?: string
  hint?: string
}

type Outcome = { claim?: Claim; insert?: Reference; text?: string } | 'handled' | undefined
type Place = { sessionId: string }

export interface Source {
  trigger: string
  name: string
  order?: number
  candidates(session: Place, request: { query: string; position: string; signal: AbortSignal }): Promise<readonly Candidate[]>
  onPick(pick: { candidate: Candidate; session: Place; position: string; via: string; span: Span }): Outcome
  matchSpace?(session: Place, token: string): Outcome
  matchEnter?(session: Place, line: string, signal: AbortSignal, envelope: { images: number }): Promise<Outcome>
  codec?: { serialize(ref: string, signal: AbortSignal): Promise<string> }
}

const SERIALIZE_MS = 30_000

/** What has been picked into each session's draft. It counts for as long as its text is there. */
const picked = new WeakMap<Session, { claim?: Claim; references: Map<string, Reference> }>()

function picksOf(session: Session) {
  const picks = picked.get(session) ?? { claim: undefined, references: new Map<string, Reference>() }
  picked.set(session, picks)
  return picks
}

/** Gives the text that stands for an outcome in the draft. */
function take(session: Session, outcome: Exclude<Outcome, string | undefined>) {
  const { claim, insert, text = '' } = outcome
  if (claim) picksOf(session).claim = claim
  if (insert) picksOf(session).references.set(insert.clipboardText, insert)
  return claim?.token ?? (insert ? `${insert.clipboardText} ` : text)
}

export function insertReference(session: Session, insert: Reference, { start, end, draftRev }: Span) {
  const state = session.input.state.getSnapshot()
  if (state.draftRev !== draftRev) return false
  session.input.setDraft(state.draft.slice(0, start) + take(session, { insert }) + state.draft.slice(end))
  return true
}

/** The list belongs to the composer, so a plugin that watches it finds it closed. */
const controller = { menu: createStore({ open: false, hit: null, groups: [], highlight: null }), lexicon: createStore(new Map()) }

export class InputTriggers extends Service {
  private readonly sources = new Set<Source>()

  constructor(ctx: Context) {
    super(ctx, 'inputTriggers')
    ctx.on('input/suggest', (id: string, word: string, start: number, signal: AbortSignal) =>
      this.suggest(sessions.get(id), word, start, signal),
    )
    ctx.on('input/prepare', (draft: string, id: string) => this.prepare(sessions.get(id), draft))
  }

  registerSource(source: Source) {
    this.sources.add(source)
    return this.ctx.adopt(() => this.sources.delete(source))
  }

  sessionOf = () => controller

  private triggeredBy(text: string) {
    return [...this.sources].filter((source) => text.startsWith(source.trigger)).sort((a, b) => (a.order ?? 0) - (b.order ?? 0))
  }

  private async suggest(session: Session, word: string, start: number, signal: AbortSignal) {
    const place = { sessionId: session.sessionId }
    const position = start === 0 ? 'leading' : 'inline'
    const offers = this.triggeredBy(word).map(async (source) =>
      (await source.candidates(place, { query: word.slice(1), position, signal })).map((candidate) => ({
        text: source.trigger + candidate.name,
        hint: candidate.hint,
        description: candidate.description,
        pick() {
          const span = { start, end: start + word.length, draftRev: session.input.state.getSnapshot().draftRev }
          const outcome = source.onPick({ candidate, session: place, position, via: 'menu', span })
          return typeof outcome === 'object' ? take(session, outcome) : undefined
        },
      })),
    )
    const failed = (error: unknown) => {
      if (!signal.aborted) console.error(`suggestions for ${word} failed:`, error)
      return []
    }
    return (await Promise.all(offers.map((offer) => offer.catch(failed)))).flat()
  }

  /** Gives the text to send, or nothing if a plugin has dealt with the draft. */
  private async prepare(session: Session, draft: string) {
    const signal = AbortSignal.timeout(SERIALIZE_MS)
    const outcome = await this.claimOf(session, draft, signal)
    if (outcome === 'handled') return
    if (!outcome?.claim) return this.serialize(session, draft, signal)
    const args = draft.slice(outcome.claim.token.trimEnd().length).trim()
    const { kind, text } = await outcome.claim.submit(args, scope(session.sessionId), [])
    if (kind === 'error') throw new Error(text)
    if (text) toast(text)
  }

  private async claimOf(session: Session, draft: string, signal: AbortSignal): Promise<Outcome> {
    const { claim } = picksOf(session)
    if (claim && `${draft} `.startsWith(`${claim.token.trimEnd()} `)) return { claim }
    const place = { sessionId: session.sessionId }
    const envelope = { images: session.input.state.getSnapshot().images.length }
    for (const source of this.triggeredBy(draft)) {
      const outcome =
        (await source.matchEnter?.(place, draft.trim(), signal, envelope)) ?? source.matchSpace?.(place, draft.split(/\s/)[0] ?? '')
      if (outcome) return outcome
    }
  }

  private async serialize(session: Session, draft: string, signal: AbortSignal) {
    let text = draft
    for (const [shown, { source, ref }] of picksOf(session).references) {
      const codec = [...this.sources].find(({ name }) => name === source)?.codec
      if (codec && shown && text.includes(shown)) text = text.split(shown).join(await codec.serialize(ref, signal))
    }
    return text
  }
}

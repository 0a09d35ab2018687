// The composer's list, as plugins watch and steer it.

import { createStore, page, type Session } from '../../runtime/index.ts'
import type { ShownList, Suggestion } from '../composer/suggest.tsx'
import type { Candidate } from './triggers.ts'

export type Offer = Suggestion & { source?: string; candidate?: Candidate }

const closed = { open: false, hit: null, groups: [], highlight: null }
const sourceOf = ({ source, text }: Offer) => source ?? (text.startsWith('/') ? 'command' : 'reference')

export class Controller {
  readonly menu = createStore<object>({ ...closed, generation: 0 })
  readonly launcher = createStore(null)
  readonly lexicon = createStore(new Map())
  private list?: ShownList
  private groups = new Map<string, Offer[]>()
  private seen = ''
  private generation = 0

  constructor(private readonly session: Session) {}

  /** Takes the list after each drawing of it, and tells of changes only. */
  show(list: ShownList) {
    const { word, start, matches, index } = list
    const { draftRev } = this.session.input.state.getSnapshot()
    const chosen = matches[index]
    const now = chosen ? JSON.stringify([word, start, index, draftRev, matches.map(({ text }) => text)]) : ''
    this.list = list
    this.groups = Map.groupBy(matches, sourceOf)
    if (now === this.seen) return
    this.seen = now
    const generation = ++this.generation
    if (!chosen) return this.menu.set({ ...closed, generation })
    const span = { start, end: start + word.length, draftRev }
    const hit = { trigger: word[0], query: word.slice(1), quoted: false, position: start === 0 ? 'leading' : 'inline', span }
    const groups = [...this.groups].map(([source, offers]) => ({
      source,
      status: 'ready',
      items: offers.map(({ candidate, text, description }) => candidate ?? { name: text.slice(1), description }),
    }))
    const highlight = { source: sourceOf(chosen), index: this.groups.get(sourceOf(chosen))?.indexOf(chosen) }
    this.menu.set({ open: true, hit, groups, highlight, generation })
  }

  /** Says where the caret is in a draft that a plugin has set. */
  track(_draft: string, caret: number) {
    page.emit('input/caret', caret)
  }

  pick(source: string, index: number) {
    const offer = this.groups.get(source)?.[index]
    if (offer) this.list?.accept(offer)
  }

  dismiss() {
    this.list?.dismiss()
  }
}

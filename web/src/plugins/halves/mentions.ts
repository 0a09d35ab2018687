// ctx.chatFileMentions: which names in a reply stand for files that its turn changed.

import { type Card, sessions, type TurnLocation } from '../../runtime/index.ts'
import type { FileMentions } from '../../ui/index.ts'

type Call = { kind?: string; isError?: boolean; seq: number; callView?: Card | null }

function changedIn(turn: TurnLocation, until: number) {
  const nodes = sessions.current.getSnapshot()?.getSnapshot().chat.nodes.values() ?? []
  const calls = nodes
    .filter(({ kind, location }) => kind === 'tool-call' && location.turn?.turn === turn.turn)
    .map(({ data }) => data as Call)
  const done = calls.filter(({ kind, isError, seq }) => kind && !isError && seq <= until)
  return new Set(done.flatMap(({ callView }) => callView?.diffs?.map(({ path }) => path) ?? []))
}

export const chatFileMentions = {
  forClosing({ turn, seq, openFile }: { turn: TurnLocation; seq: number; openFile(path: string): void }): FileMentions | undefined {
    const paths = changedIn(turn, seq)
    if (paths.size === 0) return undefined
    return {
      resolve(name) {
        const [path, rival] = paths.has(name) ? [name] : [...paths].filter((other) => other.split(/[\\/]/).pop() === name)
        return path && !rival ? { open: () => openFile(path), label: path, title: path } : undefined
      },
    }
  },
}

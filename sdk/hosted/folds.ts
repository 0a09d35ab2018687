// The projections that DeepSeek Harness's own plugins register.

import type { Event, Usage } from '../api.ts'
import { isTokenDelta } from '../modules/dsh-llm.ts'
import type { ProjectionDefinition } from './projections.ts'

// biome-ignore lint/suspicious/noExplicitAny: each type of event has its own data
type Step<S> = (state: S, data: any, event: Event) => S

function fold<S>(key: string, initial: S, steps: Record<string, Step<S>>, view = (state: S): unknown => state) {
  const apply = (state: S, event: Event) =>
    Object.hasOwn(steps, event.type) ? (steps[event.type] as Step<S>)(state, event.data, event) : state
  return { key, stateVersion: 0, init: () => initial, apply, view } as ProjectionDefinition
}

const onUsage = <S>(step: (state: S, usage: Required<Usage>) => S): Record<string, Step<S>> => ({
  'assistant/message': (state, { usage }) => (usage ? step(state, { cacheReadTokens: 0, cacheWriteTokens: 0, ...usage }) : state),
})

const totals = { turns: 0, steps: 0, llmMs: 0, toolMs: 0, ttftMs: 0, ttftSteps: 0, decodeMs: 0, decodeTokens: 0 }

const sessionStats = fold(
  'sessionStats',
  { ...totals, turn: -1, began: 0, firstToken: 0, calls: {} as Record<string, number> },
  {
    'step/start': (s, _, { time }) => ({ ...s, began: time, firstToken: 0 }),
    'assistant/chunk': (s, { chunk }, { time }) => (s.firstToken || !isTokenDelta(chunk) ? s : { ...s, firstToken: time }),
    'assistant/message'(s, { usage }, { time }) {
      const next = { ...s, llmMs: s.llmMs + time - (s.began || time), began: 0 }
      if (!s.began || !s.firstToken) return next
      const decoded = usage && { decodeMs: s.decodeMs + time - s.firstToken, decodeTokens: s.decodeTokens + usage.outputTokens }
      return { ...next, ttftMs: s.ttftMs + s.firstToken - s.began, ttftSteps: s.ttftSteps + 1, ...decoded }
    },
    'tool/call': (s, { callId }, { time }) => ({ ...s, calls: { ...s.calls, [callId]: time } }),
    'tool/result'(s, { message }, { time }) {
      const { [message.source.callId as string]: called = time, ...calls } = s.calls
      return { ...s, calls, toolMs: s.toolMs + time - called }
    },
    'step/end': (s, { turn }) => ({ ...s, turn, steps: s.steps + 1, turns: s.turns + Number(turn !== s.turn) }),
  },
  ({ turn, began, firstToken, calls, ...shown }) => shown,
)

export const builtInProjections = [
  fold<unknown>('title', null, { 'session/title': (_, { title }) => title }),
  fold<unknown>('todos', null, { 'todo/write': (_, { todos }) => todos, 'turn/start': () => null }),
  fold<unknown>('goal', null, {
    'goal/change': (_, { goal, roundsStarted, createdAt, updatedAt }) => (goal ? { goal, roundsStarted, createdAt, updatedAt } : null),
  }),
  fold('plan', { active: false, pending: false }, { 'plan/mode': (_, { active }) => ({ active, pending: false }) }),
  fold(
    'tokenUsage',
    { uncachedInputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 },
    onUsage((sum, usage) => ({
      uncachedInputTokens: sum.uncachedInputTokens + usage.inputTokens,
      outputTokens: sum.outputTokens + usage.outputTokens,
      cacheReadTokens: sum.cacheReadTokens + usage.cacheReadTokens,
      cacheWriteTokens: sum.cacheWriteTokens + usage.cacheWriteTokens,
    })),
  ),
  fold<object>(
    'contextPressure',
    {},
    {
      'request/context': (state, { contextWindow }) => ({ ...state, contextWindow }),
      ...onUsage((state: object, usage) => {
        const pressureTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens
        return { ...state, pressureTokens, projectedTokens: pressureTokens + usage.outputTokens }
      }),
    },
  ),
  sessionStats,
]

// Requests and replies in the terms of the library pi-ai. The library itself comes with the plugin.

import type { Block, Chunk, Message, Request, Services } from '../api.ts'
import type { Fields } from '../host/codec.ts'
import { LlmError } from '../host/errors.ts'
import { isContextWindowExceededError, isQuotaExceededError } from './providers.ts'

export interface PiModel {
  id: string
  name: string
  api: string
  provider: string
  reasoning: boolean
  thinkingLevelMap?: Record<string, string | null>
  input: string[]
  contextWindow: number
}

interface PiReply extends Fields {
  content: Fields[]
  usage: { input: number; output: number; cacheRead: number; cacheWrite: number; reasoning?: number }
  errorMessage?: string
}

export interface PiEvent {
  type: string
  contentIndex: number
  delta?: string
  content?: string
  toolCall?: Fields
  reason?: string
  partial?: PiReply
  message?: PiReply
  error?: PiReply
}

type Attachments = Services['attachments'] | undefined

async function partsOf(blocks: Block[], attachments: Attachments) {
  const parts = []
  for (const { type, text, attachment } of blocks) {
    if (type === 'text') parts.push({ type, text })
    if (type !== 'image' || !attachment) continue
    if (!attachments) throw new LlmError('this adapter was given no way to read images', 'UNSUPPORTED_CONTENT')
    const { ref, data } = await attachments.readImage(attachment)
    parts.push({ type, mimeType: ref.mediaType, data: Buffer.from(data).toString('base64') })
  }
  return parts
}

function argumentsOf(text = '') {
  try {
    return Object(JSON.parse(text))
  } catch {
    return {} // the call's result has told the model so
  }
}

const noTokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

/** What a provider signed goes back to it. pi-ai drops that if the model has changed. */
function assistantOf({ content, source }: Message) {
  const replay = Object(source.replayState) as { response?: Fields; blocks?: Fields[] }
  const signatures = replay.response?.kind === 'pi-ai' && replay.blocks?.length === content.length ? replay.blocks : undefined
  const parts = content.flatMap(({ type, text, id, name, arguments: given }, i): object[] => {
    const signed = signatures?.[i]
    if (type === 'tool-call') return [{ ...signed, type: 'toolCall', id, name, arguments: argumentsOf(given) }]
    if (type === 'reasoning') return [{ ...signed, type: 'thinking', thinking: text }]
    return type === 'text' ? [{ ...signed, type, text }] : []
  })
  const { api = 'foreign', provider = source.provider, model = source.model, responseId } = (signatures && replay.response) ?? {}
  const usage = { ...noTokens, totalTokens: 0, cost: { ...noTokens, total: 0 } }
  return { role: 'assistant', content: parts, api, provider, model, responseId, usage, stopReason: 'stop', timestamp: 0 }
}

export async function contextOf(request: Request, attachments: Attachments) {
  const messages: object[] = []
  const toolNames = new Map<unknown, unknown>()
  for (const message of request.messages) {
    for (const { type, id, name, toolCallId, content = [], isError = false } of message.content) {
      if (type === 'tool-call') toolNames.set(id, name)
      if (type !== 'tool-result') continue
      const parts = await partsOf(content, attachments)
      messages.push({ role: 'toolResult', toolCallId, toolName: toolNames.get(toolCallId), content: parts, isError, timestamp: 0 })
    }
    if (message.role === 'assistant') {
      messages.push(assistantOf(message))
      continue
    }
    const parts = await partsOf(message.content, attachments)
    const content = parts.every(({ type }) => type === 'text') ? parts.map(({ text }) => text).join('\n') : parts
    if (parts.length) messages.push({ role: 'user', content, timestamp: 0 })
  }
  return { systemPrompt: request.system, messages, tools: request.tools }
}

/** pi-ai gives only a message. The code decides whether the request is tried again. */
function codeOf(message: string) {
  if (isContextWindowExceededError(message)) return 'CONTEXT_WINDOW_EXCEEDED'
  if (isQuotaExceededError(message)) return 'QUOTA'
  const signs = {
    AUTH: /\b40[13]\b/,
    RATE_LIMIT: /\b429\b|rate.?limit/i,
    SERVER: /\b5\d\d\b|overloaded/i,
    TIMEOUT: /timed? ?out/i,
    TRANSPORT: /connection|fetch failed|socket|terminated|stream ended/i,
  }
  return Object.entries(signs).find(([, sign]) => sign.test(message))?.[0] ?? 'INVALID_REQUEST'
}

const blockTypes: Fields = { text: 'text', thinking: 'reasoning', toolcall: 'tool-call', toolCall: 'tool-call' }
const finishKinds: Fields = { stop: 'stop', length: 'max-tokens', toolUse: 'tool-calls' }

function ending({ api, provider, model, responseId, stopReason, content, usage }: PiReply) {
  const blocks = content.map(({ type, textSignature, thinkingSignature, thoughtSignature, redacted }) => ({
    type: blockTypes[type as string],
    textSignature,
    thinkingSignature,
    thoughtSignature,
    redacted,
  }))
  const replayState = { response: { kind: 'pi-ai', version: 2, api, provider, model, responseId, stopReason }, blocks }
  const cached = { cacheReadTokens: usage.cacheRead, cacheWriteTokens: usage.cacheWrite }
  return [
    { type: 'usage', usage: { inputTokens: usage.input, outputTokens: usage.output, reasoningTokens: usage.reasoning, ...cached } },
    { type: 'finish', reason: { kind: finishKinds[stopReason as string] }, replayState },
  ]
}

export function chunksOf({ type, contentIndex: index, delta, content, toolCall, partial, message, error, reason }: PiEvent) {
  const [part = '', stage] = type.split('_')
  const blockType = blockTypes[part]
  if (type === 'error') {
    const text = error?.errorMessage ?? 'the request failed'
    throw new LlmError(text, reason === 'aborted' ? 'ABORTED' : codeOf(text))
  }
  const { id, name, arguments: given } = toolCall ?? partial?.content[index] ?? {}
  const isCall = blockType === 'tool-call'
  const chunks: Record<string, () => object[]> = {
    start: () => [{ type: 'block-start', index, blockType }],
    delta: () => [{ type: `${blockType}-delta`, index, ...(isCall ? { id, name, argumentsDelta: delta } : { text: delta }) }],
    end: () => [
      {
        type: 'block-end',
        index,
        block: { type: blockType, ...(isCall ? { id, name, arguments: JSON.stringify(given) } : { text: content }) },
      },
    ],
  }
  return (message ? ending(message) : (chunks[stage ?? '']?.() ?? [])) as Chunk[]
}

import type { Block, Message, Source } from '../api.ts'
import { deepFreeze } from '../host/handles.ts'

type Draft = Pick<Message, 'content' | 'source'>

export const freezeMessage = <M extends Message>(message: M) => deepFreeze(structuredClone(message))

export const createMessage = (draft: Omit<Message, 'id'>): Message => freezeMessage({ ...draft, id: crypto.randomUUID() })

export const createUserMessage = (draft: Draft) => createMessage({ ...draft, role: 'user' })

export function createAssistantMessage({ content, source }: { content: Block[]; source: Omit<Source, 'kind'> }) {
  return createMessage({ role: 'assistant', content, source: { ...source, kind: 'model' } })
}

export function createToolResultMessage({ callId, content, isError }: { callId: string; content: Block[]; isError?: boolean }) {
  return createUserMessage({ content: [{ type: 'tool-result', toolCallId: callId, content, isError }], source: { kind: 'tool', callId } })
}

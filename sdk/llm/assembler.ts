import type { Block, Chunk, FinishReason, Source, Usage } from '../api.ts'
import { createMessage } from './messages.ts'

/** Builds a reply from its chunks, as llm.Reply does in Go. */
export class BlockAssembler {
  usage?: Usage
  replayState?: unknown
  finish: FinishReason = { kind: 'stop' }
  private readonly parts = new Map<number | undefined, Block>()

  push(chunk: Chunk) {
    const part = this.parts.get(chunk.index)
    switch (chunk.type) {
      case 'text-delta':
      case 'reasoning-delta':
        this.parts.set(chunk.index, { type: chunk.type === 'text-delta' ? 'text' : 'reasoning', text: (part?.text ?? '') + chunk.text })
        break
      case 'tool-call-delta':
        this.parts.set(chunk.index, {
          type: 'tool-call',
          id: part?.id || chunk.id,
          name: part?.name || chunk.name,
          arguments: (part?.arguments ?? '') + (chunk.argumentsDelta ?? ''),
        })
        break
      case 'block-end':
        this.parts.set(chunk.index, chunk.block as Block)
        break
      case 'usage':
        this.usage = chunk.usage
        break
      case 'finish':
        this.finish = chunk.reason as FinishReason
        this.replayState = chunk.replayState
    }
  }

  /** The content so far. A reply that was cut short has no tool calls. */
  blocks() {
    return this.finish.kind === 'max-tokens' ? this.interruptedBlocks() : [...this.parts.values()]
  }

  interruptedBlocks() {
    return [...this.parts.values()].filter((block) => block.type !== 'tool-call')
  }

  message(source: Source = { kind: 'plugin', plugin: 'assembler' }) {
    return createMessage({ role: 'assistant', content: this.blocks(), source })
  }
}

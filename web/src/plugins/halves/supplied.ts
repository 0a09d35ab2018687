// The modules that the page gives to halves, by name without /client.

import React from 'react'
import jsx from 'react/jsx-runtime'
import ReactDOM from 'react-dom'
import { Context, declared, Service, services } from '../../runtime/index.ts'
import * as helpers from './helpers.ts'
import * as images from './primitives/images.tsx'
import { primitives } from './primitives/index.ts'

const lacked = new Map<string, string[]>()

/**
 * Reading one of the names that DeepSeek Harness has and dsh lacks fails at once. A name that
 * neither has is undefined, as plugins look for those of later releases.
 */
function module(name: string, exports: object, lacking = ''): [string, object] {
  const specifier = `@deepseek-ai/${name}`
  lacked.set(specifier, lacking.match(/\w+/g) ?? [])
  const refusals = lacked.get(specifier)?.map((key) => {
    const get = () => {
      throw new Error(`dsh does not supply ${key} from ${specifier}`)
    }
    return [key, { get }]
  })
  // As the prototype, they are kept by the copies that bundlers make of a module.
  return [specifier, Object.assign(Object.create(Object.create(Object.prototype, Object.fromEntries(refusals ?? []))), exports)]
}

const resolveSlotLabel = (label?: string | (() => string)) => (typeof label === 'function' ? label() : label)

export const supplied = new Map<string, object>([
  ['react', React],
  ['react/jsx-runtime', jsx],
  ['react-dom', ReactDOM], // it has createRoot too
  module('cordis', { Context, Service }, 'Fiber FiberState Inject CordisError ValidationError'),
  module('dsh-client-ui-slots', { resolveSlotLabel }, 'SlotCore StaleAuthorizationError SlotOwnershipError'),
  module('dsh-client-ui-primitives', primitives),
  module('dsh-client-ui-attachment', images, 'AttachmentRail DropOverlay'),
  module(
    'dsh-client-runtime',
    helpers,
    `SlotRegistry ConversationEventRegistry ConversationViewRegistry ConversationNodeAssembler ConversationLocationIndex
    SessionCreateError SessionRuntime SessionProvideChannel createScope DirectoryBrowseError WorkspaceCreateError WorkspaceRuntime
    EMPTY_CHAT_SNAPSHOT EMPTY_CONVERSATION_VIEWS PendingWait`,
  ),
])

/** These take entries, so that their plugins load, but the page has no place for them. */
export const undrawn = ['settings.close', 'conversation.details.tool', 'tool.view.cordis']

/** What the page has for halves. internal/offer/offered.json is a copy, by which the host reads a half without running it. */
export function offered() {
  const modules = [...supplied].map(([name, exports]) => [name, { has: Object.keys(exports).sort(), lacks: lacked.get(name) ?? [] }])
  const slots = Object.keys(declared.getSnapshot()).filter((name) => declared.getSnapshot()[name] && !undrawn.includes(name))
  return { services: [...services.keys()].sort(), slots: slots.sort(), modules: Object.fromEntries(modules) }
}

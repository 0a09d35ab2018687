// The modules that the page gives to halves, by name without /client.

import React from 'react'
import jsx from 'react/jsx-runtime'
import ReactDOM from 'react-dom'
import { Context, Service } from '../../runtime/index.ts'
import * as helpers from './helpers.ts'
import { primitives } from './primitives/index.ts'

/**
 * Reading one of the names that DeepSeek Harness has and dsh lacks fails at once. A name that
 * neither has is undefined, as plugins look for those of later releases.
 */
function module(name: string, exports: object, lacking = ''): [string, object] {
  const specifier = `@deepseek-ai/${name}`
  const refusals = lacking.match(/\w+/g)?.map((key) => {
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
  module('dsh-client-ui-primitives', primitives, 'FishLogo BrandWordmark OnboardingSurface ConnectionBanner'),
  module(
    'dsh-client-runtime',
    helpers,
    `SlotRegistry ConversationEventRegistry ConversationViewRegistry ConversationNodeAssembler ConversationLocationIndex
    SessionCreateError SessionRuntime SessionProvideChannel createScope DirectoryBrowseError WorkspaceCreateError WorkspaceRuntime
    EMPTY_CHAT_SNAPSHOT EMPTY_CONVERSATION_VIEWS emptyAssistantBlock isTokenDelta contextForm contextProvenance sessionRecallLabels
    displayFailureMessage PendingWait`,
  ),
])

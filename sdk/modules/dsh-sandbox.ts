import { realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import type { Agent, Approvals } from '../api.ts'

export const ESCALATION_TARGETS = ['workspace-write', 'danger-full-access']
export const WIDER_MODES: Record<string, string[] | undefined> = {
  'read-only': ESCALATION_TARGETS,
  'workspace-write': ESCALATION_TARGETS.slice(1),
}

/** A path with its links resolved, or as it is if it does not exist. */
export function canonicalPath(path: string) {
  try {
    return realpathSync.native(path)
  } catch {
    return path
  }
}

export function writableRoots({ mode, workspaceRoot }: { mode: string; workspaceRoot: string }) {
  return mode === 'workspace-write' ? [...new Set([workspaceRoot, tmpdir()].map(canonicalPath))] : []
}

export const sandboxDenialMarker = (mode: string) => `[sandbox: file access denied under ${mode} mode]`

export const escalationHintMarker = (subject: string) =>
  `[sandbox: to ask the user for more access, repeat this ${subject} with sandbox_permissions and a justification]`

export function validateEscalationArgs(permissions?: string, justification?: string) {
  if (permissions === undefined ? justification !== undefined : !justification?.trim())
    throw new Error('sandbox_permissions and a justification go together: give both or neither')
}

interface Escalation {
  requestedMode: string
  effectiveMode: string
  justification: string
}

interface Asking {
  approver?: Pick<Approvals, 'request'>
  agent?: Agent
  toolName: string
  callId: string
  signal?: AbortSignal
}

/** Asks the user for a wider mode, and returns it or throws. */
export async function approveEscalation({ requestedMode, effectiveMode, justification }: Escalation, { approver, ...call }: Asking) {
  if (!WIDER_MODES[effectiveMode]?.includes(requestedMode)) throw new Error(`${requestedMode} allows no more than ${effectiveMode}`)
  const reason = `use ${requestedMode}: ${justification}`
  const outcome = call.agent && approver ? await approver.request({ ...call, agent: call.agent, reason }) : 'unavailable'
  if (!outcome.startsWith('allowed')) throw new Error(`${requestedMode} was not approved (${outcome})`)
  return requestedMode
}

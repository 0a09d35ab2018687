import { implementationOf } from '../adapt/classes.ts'
import type { Agent, Event } from '../api.ts'
import { HarnessError } from '../host/errors.ts'
import { brandString } from './dsh-brand.ts'

export {
  AssistantOutputFold,
  assertPositiveFinite,
  assertUsableCwd,
  NO_START_CAPABILITIES,
  resolveChildCwd,
  settleRunResult,
  subprocessRunHandle,
  validateConfiguredCwd,
} from '../adapt/delegates.ts'

export const SubagentRunId = brandString

export class SubagentError extends HarnessError {}

export const delegationDepthOf = (agent: Agent) => agent.session.header.delegationDepth

/** What a child session's log says of how it was started. */
export const foldSubagentDescriptor = (events: readonly Event[]) => events.find(({ type }) => type === 'subagent/descriptor')?.data

/** A detached copy of how a child is started, as the data of a subagent/descriptor event. */
export const snapshotSubagentDescriptor = (start: object): unknown => JSON.parse(JSON.stringify({ version: 2, ...start }))

export const SubagentRuntime = implementationOf('subagents', 'SubagentRuntime')
export default SubagentRuntime

import { implementationOf } from '../adapt/classes.ts'
import type { Session } from '../api.ts'

export const COMPOSITION_FILE = 'agent.cordis.yml'
export const METADATA_FILE = 'preset.yml'
export const SETTINGS_NAMESPACE = 'agent-presets'

export function resolveSessionPreset({ events, header }: Pick<Session, 'events' | 'header'>) {
  const chosen = events.findLast(({ type }) => type === 'agent-preset/selected')?.data ?? header
  return (chosen as { agentPreset?: string }).agentPreset
}

export const AgentPresets = implementationOf('agentPresets', 'AgentPresets')
export default AgentPresets

import { implementationOf } from '../adapt/classes.ts'

export type { Assembly as PromptAssembly, Section as PromptSection } from '../api.ts'

export const PERSONA_SECTION = 'deployment:persona'
export const PERSONA_ORDER = 0

export const SystemPrompt = implementationOf('systemPrompt', 'SystemPrompt')
export default SystemPrompt

import { implementationOf } from '../adapt/classes.ts'

import type { Assembly, Services } from '../api.ts'
import { go } from '../host/go.ts'

export type { Assembly as PromptAssembly, Section as PromptSection } from '../api.ts'

export const PERSONA_SECTION = 'deployment:persona'
export const PERSONA_ORDER = 0
export const TOOL_ORDER_REST = '<unlisted-tools>'

export const renderPrompt = (assembly: Assembly) => (go.root.get('systemPrompt') as Services['systemPrompt']).render(assembly).system

export const SystemPrompt = implementationOf('systemPrompt', 'SystemPrompt')
export default SystemPrompt

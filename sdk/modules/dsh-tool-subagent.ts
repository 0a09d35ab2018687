import { builtIn } from '../adapt/rows.ts'

const plugin = builtIn('dsh-tool-subagent')
export const { name, inject, apply } = plugin
export default plugin

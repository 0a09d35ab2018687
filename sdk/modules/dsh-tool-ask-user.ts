import { builtIn } from '../adapt/rows.ts'

const plugin = builtIn('dsh-tool-ask-user')
export const { name, inject, apply } = plugin
export default plugin

import { providerOf } from '../adapt/classes.ts'

export const ShellExecutor = providerOf('shell')
export default ShellExecutor

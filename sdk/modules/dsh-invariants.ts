import { builtIn } from '../adapt/rows.ts'

export { InvariantError, type InvariantFailure, type InvariantInstaller } from '../hosted/invariants.ts'
export const InvariantRegistry = builtIn('dsh-invariants')
export default InvariantRegistry

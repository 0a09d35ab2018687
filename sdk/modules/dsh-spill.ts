import { providerOf } from '../adapt/classes.ts'

export const SpillStore = providerOf('spillStore')
export default SpillStore

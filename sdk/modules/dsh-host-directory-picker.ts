import { providerOf } from '../adapt/classes.ts'

export { DirectoryPickerError } from '../hosted/page.ts'

export const DirectoryPicker = providerOf('directoryPicker')
export default DirectoryPicker

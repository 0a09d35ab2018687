import { providerOf } from '../adapt/classes.ts'

export const FileReferenceService = providerOf('fileReferences')
export default FileReferenceService

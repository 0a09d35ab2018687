import { implementationOf } from '../adapt/classes.ts'
import { HarnessError } from '../host/errors.ts'

export class WebError extends HarnessError {}

export const WebRuntime = implementationOf('web', 'WebRuntime')
export default WebRuntime

import { HarnessError } from '../host/errors.ts'

export class WebError extends HarnessError {}

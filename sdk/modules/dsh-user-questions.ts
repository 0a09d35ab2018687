import { HarnessError } from '../host/errors.ts'

export class UserQuestionError extends HarnessError {}

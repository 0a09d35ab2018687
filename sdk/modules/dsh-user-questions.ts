import { implementationOf } from '../adapt/classes.ts'
import { HarnessError } from '../host/errors.ts'

export class UserQuestionError extends HarnessError {}

export const UserQuestionService = implementationOf('userQuestions', 'UserQuestionService')
export default UserQuestionService

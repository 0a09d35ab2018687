import { implementationOf } from '../adapt/classes.ts'

type Invocable = { invocation: { modelInvocable: boolean; userInvocable: boolean } }

export const BUNDLED_SKILL_RANK = 600

export const isSkillName = (name: string) => name.split('-').every((word) => /^[a-z0-9]+$/.test(word))
export const isModelInvocable = ({ invocation }: Invocable) => invocation.modelInvocable
export const isUserInvocable = ({ invocation }: Invocable) => invocation.userInvocable

export const SkillRegistry = implementationOf('skills', 'SkillRegistry')
export default SkillRegistry

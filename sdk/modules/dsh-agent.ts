export type { Agent, Handle as AgentHandle, Inbox, Options as AgentOptions } from '../api.ts'

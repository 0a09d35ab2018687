// The private members of DeepSeek Harness's services that plugins reach for. dsh keeps no such tables in Node.

const privates: Record<string, string | undefined> = {
  agentPresets: 'standing',
  agents: 'store detachEntered factory',
  commands: 'layers',
  llm: 'adapters streamWithRegistration adapterStream resolveModelInfoFor',
  sessions: 'store detachEntered liveEntryFor',
  settings: 'registrations document',
  skills: 'layers invalidateCache collectCache',
  subagents: 'providers continuations',
  systemPrompt: 'layers',
  tools: 'layers view',
  web: 'searchProviders fetchProviders searchProviderId fetchProviderId',
  webServer: 'exact prefixes upgrades fallback server indexTaps match',
  workspaceRegistry: 'state setState headers table entities',
}

export const isPrivate = (service: string, member: string | symbol) => privates[service]?.split(' ').includes(member as string) ?? false

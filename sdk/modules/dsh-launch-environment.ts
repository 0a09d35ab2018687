export const DSH_LAUNCH_ENVIRONMENT_KEY = 'launchEnvironment'

function get(name: string) {
  const value = process.env[name]
  return value === undefined ? undefined : { value, source: 'process' }
}

/** The host's environment, which does not tell where a variable came from. */
export const launchEnvironmentOf = (_ctx?: unknown) => ({
  get,
  getFrom: (name: string, sources: string[]) => (sources.includes('process') ? get(name) : undefined),
})

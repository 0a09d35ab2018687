import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

export const DSH_HOME_DIR_NAME = '.dsh'
export const DEFAULT_DSH_HOME_DISPLAY = '~/.dsh'
export const DSH_HOME_ENV = 'DSH_HOME'

export const defaultDshHome = () => join(homedir(), DSH_HOME_DIR_NAME)

export const expandHomePath = (path: string) => (/^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path)

export function resolveDshHome(configured?: string, env: Record<string, string | undefined> = process.env) {
  return resolve(expandHomePath(configured || env[DSH_HOME_ENV]?.trim() || defaultDshHome()))
}

export const dshHomePath = (...segments: string[]) => join(resolveDshHome(), ...segments)

export const dshHomeDisplay = (home: string) => (home === defaultDshHome() ? DEFAULT_DSH_HOME_DISPLAY : `$${DSH_HOME_ENV}`)

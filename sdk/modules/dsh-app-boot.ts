// Profiles as folders. Booting one is dsh's own work.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { resolveDshHome } from './dsh-home-paths.ts'

export const PROFILES_DIR = 'profiles'
export const PROFILE_PATCH_FILENAME = 'cordis.patch.yml'
export const DEFAULT_PROFILE_BUNDLES = ['@deepseek-ai/dsh-base']
export const PROFILE_TEMPLATES: Record<string, string[] | undefined> = {
  web: [...DEFAULT_PROFILE_BUNDLES, '@deepseek-ai/dsh-web-app'],
  headless: [...DEFAULT_PROFILE_BUNDLES, '@deepseek-ai/dsh-headless'],
}

export function resolveProfileDir(name: string, home = resolveDshHome()) {
  if (/^(\.{0,2}|node_modules)$|[/\\]/.test(name)) throw new Error(`${JSON.stringify(name)} can't be the name of a profile`)
  return join(home, PROFILES_DIR, name)
}

/** Writes those files of a profile that are not there yet. */
export function initProfile(dir: string, bundles: readonly string[]) {
  const manifest = { name: `dsh-profile-${basename(dir)}`, private: true, dependencies: {}, dsh: { profile: { bundles } } }
  mkdirSync(dir, { recursive: true })
  for (const [file, text] of Object.entries({ 'package.json': JSON.stringify(manifest, null, 2), [PROFILE_PATCH_FILENAME]: '[]' })) {
    if (!existsSync(join(dir, file))) writeFileSync(join(dir, file), `${text}\n`)
  }
}

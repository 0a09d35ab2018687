// The page's own plugins. They use the slots and services that any plugin may.

import type { Plugin } from '../runtime/index.ts'
import * as conversation from './conversation/index.tsx'
import * as layout from './layout/index.tsx'
import * as sidebar from './sidebar/index.tsx'

export const plugins: Plugin[] = [
  layout,
  sidebar,
  conversation,
]

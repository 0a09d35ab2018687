// The page's own plugins. They use the slots and services that any plugin may.

import type { Plugin } from '../runtime/index.ts'
import * as activity from './activity/index.tsx'
import * as attention from './attention/index.tsx'
import * as chat from './chat/index.tsx'
import * as composer from './composer/index.tsx'
import * as conversation from './conversation/index.tsx'
import * as files from './files/index.tsx'
import * as halves from './halves/index.ts'
import * as layout from './layout/index.tsx'
import * as manager from './manager/index.tsx'
import * as permissions from './permissions/index.tsx'
import * as presets from './presets/index.tsx'
import * as providers from './providers/index.tsx'
import * as requests from './requests/index.tsx'
import * as rewind from './rewind/index.tsx'
import * as search from './search/index.tsx'
import * as sessions from './sessions/index.tsx'
import * as settings from './settings/index.tsx'
import * as sidebar from './sidebar/index.tsx'
import * as tools from './tools/index.tsx'
import * as trajectory from './trajectory/index.tsx'

export const plugins: Plugin[] = [
  layout,
  sidebar,
  conversation,
  sessions,
  chat,
  tools,
  composer,
  requests,
  activity,
  rewind,
  search,
  attention,
  settings,
  providers,
  permissions,
  presets,
  manager,
  trajectory,
  files,
  halves,
]

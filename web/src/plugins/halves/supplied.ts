// The modules that the page gives to halves, by name without /client.

import React from 'react'
import jsx from 'react/jsx-runtime'
import ReactDOM from 'react-dom'
import { Context, Service } from '../../runtime/index.ts'

/** What bundlers and the language itself look for on any module. */
const probes = new Set(['then', 'default', 'toJSON', '$$typeof'])

/** Reading a name that is not there fails at once, and says which. */
function strict(name: string, exports: object): [string, object] {
  const missing = new Proxy(Object.prototype, {
    get(target, key) {
      if (typeof key === 'symbol' || key in target || probes.has(key) || key.startsWith('__')) return Reflect.get(target, key)
      throw new Error(`dsh does not supply ${key} from ${name}`)
    },
  })
  // As the prototype, it is kept by the copies that bundlers make of a module.
  return [name, Object.assign(Object.create(missing), exports)]
}

export const supplied = new Map<string, object>([
  ['react', React],
  ['react/jsx-runtime', jsx],
  ['react-dom', ReactDOM], // it has createRoot too
  strict('@deepseek-ai/cordis', { Context, Service }),
])

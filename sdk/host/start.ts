// Runs the host's bundle, which lies beside this file, with the code that V8 compiled in an earlier run.

import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { Script } from 'node:vm'

const stem = __filename.slice(0, -'.cjs'.length)
const cache = `${stem}.${process.version}-${process.arch}.cache`

/** Without a cache the start is only slower, so no failure of it counts. */
function ifPossible<T>(work: () => T) {
  try {
    return work()
  } catch {}
}

const cachedData = ifPossible(() => readFileSync(cache))
const bundle = new Script(readFileSync(`${stem}.js`, 'utf8'), { filename: `${stem}.js`, cachedData })

if (!cachedData || bundle.cachedDataRejected) {
  // By the end, the functions that a run uses have been compiled.
  process.on('exit', () =>
    ifPossible(() => {
      const draft = `${cache}.${process.pid}`
      writeFileSync(draft, bundle.createCachedData(), { flush: true })
      renameSync(draft, cache)
    }),
  )
}

// A script that comes from a cache cannot import, so it is lent this file's way to.
bundle.runInThisContext()(require, (name: string) => import(name))

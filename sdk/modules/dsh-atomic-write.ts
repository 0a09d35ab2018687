import { randomUUID } from 'node:crypto'
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const LOCK_WAIT_MS = 10_000
const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code

/** Replaces a file. After a crash it has the old content or the new. */
export async function writeFileAtomic(path: string, content: string | Uint8Array, options: { mode?: number; dirMode?: number } = {}) {
  await mkdir(dirname(path), { recursive: true, mode: options.dirMode })
  const draft = `${path}.${randomUUID()}.tmp`
  try {
    await writeFile(draft, content, { mode: options.mode, flag: 'wx', flush: true })
    await rename(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
}

async function isAbandoned(lock: string) {
  try {
    const holder = Number.parseInt(await readFile(lock, 'utf8'), 10)
    return holder > 0 && !process.kill(holder, 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}

/** Runs work while holding PATH.lock. A lock whose process has ended is taken over. */
export async function withFileLock<T>(path: string, work: () => Promise<T>) {
  const lock = `${path}.lock`
  for (const limit = Date.now() + LOCK_WAIT_MS; ; await sleep(5 + Math.random() * 10)) {
    try {
      await writeFile(lock, `${process.pid}\n`, { mode: 0o600, flag: 'wx' })
      break
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
    if (Date.now() > limit) throw new Error(`${lock} is held by another process; if none is running, delete it`)
    // Twice, as a holder that was just read may have finished and ended since.
    if ((await isAbandoned(lock)) && (await isAbandoned(lock))) await rm(lock, { force: true })
  }
  try {
    return await work()
  } finally {
    await rm(lock, { force: true })
  }
}

import { posix } from 'node:path'
import { FileSystem, FsError, type FsTarget } from '@deepseek-ai/dsh-fs'

type Intent = { kind?: string; version?: string }

const files = new Map<string, { text: string; version: string }>()
let writes = 0

/** Keeps the file tools in memory. It has the methods that read and write need. */
export default class MemoryFiles extends FileSystem {
  async resolve(path: string, options?: { cwd?: string }): Promise<FsTarget> {
    const absolute = posix.resolve(options?.cwd ?? '/', path)
    return { targetKey: absolute, displayPath: absolute }
  }

  processPath(target: FsTarget) {
    return target.targetKey
  }

  async stat(target: FsTarget) {
    const file = files.get(target.targetKey)
    return file && { type: 'file', version: file.version, size: Buffer.byteLength(file.text) }
  }

  async readText(target: FsTarget) {
    const file = files.get(target.targetKey)
    if (!file) throw new FsError(`${target.displayPath} does not exist`, 'FS_NOT_FOUND')
    return file.text
  }

  async *streamText(target: FsTarget) {
    yield await this.readText(target)
  }

  async writeText(target: FsTarget, text: string, expected?: Intent) {
    const old = files.get(target.targetKey)
    if (expected && expected.version !== old?.version) {
      throw new FsError(`${target.displayPath} has changed; read it again`, 'FS_STALE_VERSION')
    }
    const version = String(++writes)
    files.set(target.targetKey, { text, version })
    return { operation: old ? 'update' : 'create', version, before: old?.text ?? null, after: text }
  }
}

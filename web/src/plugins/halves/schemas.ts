// ctx.settingsSchema: the schemas that settings.describe gives, and paths into a draft of settings.

import Schema from '../../../../sdk/vendor/schemastery.js'
import { produce } from './stores.ts'

type Tree = Record<string, unknown>

const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null

const getPath = (value: unknown, path: string[]) => path.reduce((at, key) => (isTree(at) ? at[key] : undefined), value)

function hasPath(value: unknown, path: string[]) {
  if (path.length === 0) return value !== undefined
  const parent = getPath(value, path.slice(0, -1))
  return isTree(parent) && Object.hasOwn(parent, path.at(-1) as string)
}

/** Gives a copy in which change has been done to the path's last key. What is missing on the way is made. */
function edited(root: Tree, path: string[], change: (parent: Tree, key: string) => void) {
  const last = path.at(-1)
  if (last === undefined) throw new Error('the path is empty')
  return produce(root, (draft) => {
    let at = draft
    for (const [i, key] of path.slice(0, -1).entries()) {
      if (!Object.hasOwn(at, key) || !isTree(at[key])) at[key] = /^\d+$/.test(path[i + 1] as string) ? [] : {}
      at = at[key] as Tree
    }
    change(at, last)
  })
}

export const settingsSchema = {
  rehydrate: (serialized: Partial<Schema>) => new Schema(serialized),
  validate(schema: Schema, draft: unknown) {
    try {
      schema(draft)
    } catch (error) {
      return (error as Error).message
    }
  },
  nodeAtPath: (root: Schema, path: string[]) =>
    path.reduce<Schema | undefined>((at, key) => (at?.type === 'dict' || at?.type === 'array' ? at.inner : at?.dict?.[key]), root),
  getPath,
  hasPath,
  setPath: (root: Tree, path: string[], value: unknown) => edited(root, path, (parent, key) => Object.assign(parent, { [key]: value })),
  deletePath: (root: Tree, path: string[]) =>
    path.length > 0 && !hasPath(root, path)
      ? root
      : edited(root, path, (parent, key) => (Array.isArray(parent) ? parent.splice(Number(key), 1) : delete parent[key])),
}

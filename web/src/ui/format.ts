import { connection, locale } from '../runtime/index.ts'

export function formatCount(count: number) {
  return new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format(count)
}

export function formatCost(dollars: number) {
  if (dollars > 0 && dollars < 0.0001) return '<$0.0001'
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`
}

export function formatDuration(ms: number) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`
}

const units = [
  ['year', 525_600, 'y', '年'],
  ['day', 1440, 'd', '天'],
  ['hour', 60, 'h', '小时'],
  ['minute', 1, 'm', '分钟'],
] as const

/** How long ago, as briefly as can be. */
export function formatAge(time: number, now: number) {
  const chinese = locale.getSnapshot().active === 'zh'
  const minutes = (now - time) / 60_000
  const unit = units.find(([, size]) => minutes >= size)
  if (!unit) return chinese ? '刚刚' : 'now'
  return `${Math.floor(minutes / unit[1])}${unit[chinese ? 3 : 2]}`
}

/** A path from a folder if it lies in it, or else from the home. */
export function shortPath(path: string, folder?: string) {
  const within = (root?: string) => root && path.startsWith(root) && /^[\\/]/.test(path.slice(root.length))
  const home = connection.hostDescription.getSnapshot()?.home
  if (folder && within(folder)) return path.slice(folder.length + 1)
  return home && within(home) ? `~${path.slice(home.length)}` : path
}

export const baseName = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path

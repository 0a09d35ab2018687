import { createStore, type Session, type Store, texts } from '../../runtime/index.ts'

interface Place {
  /** The folders that are open. */
  open: string[]
  file?: string
}

const places = new WeakMap<Session, Store<Place>>()

/** Where the user is in a session's files. It outlasts a visit to another tab. */
export function placeIn(session: Session) {
  const place = places.get(session) ?? createStore<Place>({ open: [] })
  places.set(session, place)
  return place
}

export function reveal(session: Session, file: string) {
  const place = placeIn(session)
  const above = file.split('/').map((_, i, names) => names.slice(0, i).join('/'))
  place.set({ file, open: [...new Set([...place.getSnapshot().open, ...above])] })
}

export const useText = texts({
  files: ['Files', '文件'],
  changes: ['Changes', '改动'],
  workspace: ['Workspace files', '工作区文件'],
  choose: ['Choose a file to see it here.', '选择一个文件即可在此预览。'],
  emptyFolder: ['Empty', '空文件夹'],
  emptyFile: ['This file is empty.', '此文件为空。'],
  more: ['{count} more are not listed', '另有 {count} 项未列出'],
  back: ['Back to the files', '返回文件列表'],
  rendered: ['Formatted', '排版显示'],
  cut: ['Only the start of this file is shown.', '仅显示此文件的开头部分。'],
  outside: ['This lies outside the session’s folder.', '它位于会话文件夹之外。'],
  hidden: ['The sandbox hides this, as it may hold secrets.', '其中可能含有机密，已被沙箱隐藏。'],
  missing: ['This is no longer there.', '它已不存在。'],
  binary: ['This is a binary file.', '这是二进制文件。'],
  large: ['This is too large to show.', '文件过大，无法显示。'],
  'too large': ['This is too large to compare.', '文件过大，无法比较。'],
  'not kept': ['Its earlier text was not kept.', '未保留它之前的内容。'],
  scope: ['What to compare', '比较范围'],
  turn: ['Turn', '本轮'],
  session: ['Session', '本会话'],
  git: ['Uncommitted', '未提交'],
  whichTurn: ['Which turn', '选择轮次'],
  lastTurn: ['Latest turn', '最近一轮'],
  turnNumber: ['Turn {turn}', '第 {turn} 轮'],
  refresh: ['Refresh', '刷新'],
  count: ['Files: {count}', '{count} 个文件'],
  unchanged: ['No file has changed.', '没有文件改动。'],
  openFile: ['Open {path}', '打开 {path}'],
  mode: ['Its mode went from {from} to {to}.', '文件模式由 {from} 变为 {to}。'],
  added: ['Added', '新增'],
  deleted: ['Deleted', '删除'],
  renamed: ['Renamed', '重命名'],
})

const problems = ['outside', 'hidden', 'missing', 'binary', 'large', 'too large', 'not kept'] as const

/** Translates the host's word for why there is nothing to show. */
export function explain(problem: string) {
  const known = problems.find((word) => word === problem)
  return known ? useText.now(known) : problem
}

import { texts } from '../../runtime/index.ts'

export const useText = texts({
  sessions: ['Sessions', '会话'],
  newSession: ['New session', '新会话'],
  search: ['Search', '搜索'],
})

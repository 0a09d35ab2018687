import { createStore, texts } from '../../runtime/index.ts'

export type Lane = 'input' | 'model' | 'tool' | 'other'

/** An event together with the one that answers it. Without an end, it is still going on. */
export interface Span {
  seq: number
  result?: number
  lane: Lane
  name: string
  summary?: string
  callId?: string
  turn: number
  step?: number
  start: number
  first?: number
  end?: number
  failed?: boolean
  usage?: { inputTokens: number; outputTokens: number; cacheReadTokens?: number }
}

/** The call that another view has asked to see. */
export const wantedCall = createStore<string | undefined>(undefined)

export const useText = texts({
  trajectory: ['Trajectory', '轨迹'],
  timeline: ['Timeline, without the pauses between turns', '时间线（不含轮次之间的空闲）'],
  events: ['Events', '事件'],
  search: ['Search all events', '搜索全部事件'],
  input: ['Input', '输入'],
  model: ['Model', '模型'],
  tool: ['Tools', '工具'],
  other: ['Other', '其他'],
  count: ['{shown} of {all}', '{shown} / {all}'],
  nothing: ['Nothing has happened yet.', '还没有任何事件。'],
  noMatch: ['No event matches.', '没有匹配的事件。'],
  zoomIn: ['Zoom in', '放大'],
  zoomOut: ['Zoom out', '缩小'],
  step: ['Step', '步骤'],
  event: ['Event', '事件'],
  summary: ['Summary', '摘要'],
  duration: ['Time', '耗时'],
  running: ['Running', '进行中'],
  failed: ['Failed', '失败'],
  details: ['Details', '详情'],
  payload: ['Payload', '载荷'],
  result: ['Result', '结果'],
  schema: ['Schema', '定义'],
  timing: ['Timing', '计时'],
  raw: ['Raw', '原始'],
  start: ['Started', '开始'],
  end: ['Ended', '结束'],
  first: ['First token after', '首个 token 用时'],
  speed: ['Tokens a second', '每秒 token 数'],
  inputTokens: ['Input tokens', '输入 token'],
  cached: ['Read from the cache', '缓存命中'],
  outputTokens: ['Output tokens', '输出 token'],
  close: ['Close the details', '关闭详情'],
})

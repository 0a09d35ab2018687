import { type Context, Service } from '@deepseek-ai/cordis'

declare module '@deepseek-ai/cordis' {
  interface Context {
    tally: Tally
  }
}

export default class Tally extends Service {
  private readonly counts = new Map<string, number>()

  constructor(ctx: Context) {
    super(ctx, 'tally')
  }

  add(key: string) {
    const count = (this.counts.get(key) ?? 0) + 1
    this.counts.set(key, count)
    return count
  }
}

// Iterators cross in batches, so that a fast producer costs few round trips. See internal/bridge/stream.go.

type Pull = (stop: boolean) => Promise<unknown[]>

const AHEAD = 256

export async function* consume(pull: Pull) {
  try {
    for (let batch = await pull(false); batch.length; batch = await pull(false)) yield* batch
  } finally {
    pull(true).catch(() => {})
  }
}

/** Runs an iterable a little ahead of its consumer, from the first pull on. */
export class Producer {
  private items: unknown[] = []
  private end?: { failed: boolean; error?: unknown }
  private started = false
  private stopped = false
  private wakeConsumer?: () => void
  private wakeProducer?: () => void

  constructor(private readonly source: AsyncIterable<unknown> | Iterable<unknown>) {}

  readonly stop = () => {
    this.stopped = true
    this.wakeProducer?.()
  }

  readonly pull: Pull = async (stop) => {
    if (stop) {
      this.stop()
      return []
    }
    if (!this.started) void this.run()
    if (!this.items.length && !this.end) await new Promise<void>((resolve) => (this.wakeConsumer = resolve))
    // Lets a producer that isn't waiting for anything fill the batch.
    await new Promise(setImmediate)
    const batch = this.items.splice(0)
    this.wakeProducer?.()
    if (!batch.length && this.end?.failed) throw this.end.error
    return batch
  }

  private async run() {
    this.started = true
    try {
      for await (const item of this.source) {
        this.items.push(item)
        this.wakeConsumer?.()
        if (this.items.length >= AHEAD && !this.stopped) await new Promise<void>((resolve) => (this.wakeProducer = resolve))
        if (this.stopped) break
      }
      this.end = { failed: false }
    } catch (error) {
      this.end = { failed: true, error }
    }
    this.wakeConsumer?.()
  }
}

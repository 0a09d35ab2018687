import type { Chunk, Model, Provider, Request, RetryPolicy } from '../api.ts'

/** The base of a model adapter. Only stream must be written. */
export abstract class LlmAdapter {
  abstract stream(options: Request & { signal?: AbortSignal }): AsyncIterable<Chunk>

  providerInfo(provider: string): Provider {
    return { id: provider, name: provider }
  }

  providerRetryPolicy(_provider: string): RetryPolicy | undefined {
    return undefined
  }

  async listModels(_provider: string): Promise<Model[]> {
    return []
  }

  async resolveModel(provider: string, model: string, _signal?: AbortSignal): Promise<Model> {
    return { provider, id: model, name: model }
  }
}

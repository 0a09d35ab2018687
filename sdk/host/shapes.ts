// How the values of each Go type cross. Go sends these; see internal/bridge/shape.go.

export interface CallShape {
  params: number[]
  results: number[]
  async?: boolean
  variadic?: boolean
  property?: boolean
  caller?: boolean
  once?: boolean
  fails?: boolean
  signal?: number
}

export type Shape =
  | { kind: 'raw' | 'record' | 'data' | 'bool' | 'bytes' | 'error' | 'any' | 'context' | 'opaque' }
  | { kind: 'func'; call: CallShape }
  | { kind: 'stream' | 'signal' | 'list' | 'map'; of: number }
  | { kind: 'struct'; fields: Record<string, number>; promises?: string[] }
  | HandleShape

export interface HandleShape {
  kind: 'handle'
  name: string
  fields?: Record<string, number>
  members: Record<string, CallShape>
}

export const shapes: Record<number, Shape> = {}

export const shapeOf = (id: number | undefined) => shapes[id as number] as Shape

/** The shape of the function by which a stream is pulled, or a signal awaited. */
export const pullOf = (stream: { of: number }) => (shapeOf(stream.of) as { call: CallShape }).call

// A plugin's Config as JSON Schema, from which the browser app draws a form.

interface Schemastery {
  type?: string
  meta?: { default?: unknown; description?: string | Record<string, string>; role?: string; hidden?: boolean; min?: number; max?: number }
  dict?: Record<string, Schemastery>
  list?: Schemastery[]
  inner?: Schemastery
  value?: unknown
  '~standard'?: { vendor?: string; jsonSchema?: { input(options: { target: string }): object } }
}

type Described = { properties?: object } & Record<string, unknown>

const MAX_DEPTH = 12 // a schema may contain itself

export function describeConfig(config: unknown): object | null {
  const schema = config as Schemastery | undefined
  const converter = schema?.['~standard']?.jsonSchema
  if (converter) return converter.input({ target: 'draft-2020-12' })
  return schema?.meta && schema.type ? describe(schema, 0) : null
}

function describe(schema: Schemastery | undefined, depth: number): Described {
  if (!schema || depth > MAX_DEPTH) return {}
  const { description, role, min, max, default: fallback } = schema.meta ?? {}
  const facts = {
    description: typeof description === 'object' ? (description.en ?? Object.values(description)[0]) : description,
    default: role === 'secret' ? undefined : fallback,
    writeOnly: role === 'secret' || undefined,
    minimum: min,
    maximum: max,
  }
  const given = Object.entries(facts).filter(([, value]) => value !== undefined)
  return { ...shapeOf(schema, (inner) => describe(inner, depth + 1)), ...Object.fromEntries(given) }
}

function shapeOf({ type, dict = {}, list = [], inner }: Schemastery, within: (schema?: Schemastery) => Described): Described {
  switch (type) {
    case 'string':
    case 'number':
    case 'boolean':
      return { type }
    case 'array':
      return { type, items: within(inner) }
    case 'dict':
      return { type: 'object', additionalProperties: within(inner) }
    case 'transform':
      return within(inner)
    case 'object':
      return { type, properties: Object.fromEntries(Object.entries(dict).map(([key, field]) => [key, within(field)])) }
    case 'union':
    case 'intersect': {
      if (list.every((choice) => choice.type === 'const')) return { enum: list.map((choice) => choice.value) }
      const parts = list.map(within)
      if (!parts.every((part) => part.properties)) return { writeOnly: parts.some((part) => part.writeOnly) }
      return { type: 'object', properties: Object.assign({}, ...parts.map((part) => part.properties)) }
    }
    default:
      return {}
  }
}

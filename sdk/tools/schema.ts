// The parameter language of defineTool, and the JSON Schema that it stands for.

import { isDeepStrictEqual } from 'node:util'
import { type Fields, isRecord, mapValues } from '../host/codec.ts'
import { HarnessError } from '../host/errors.ts'

export interface JsonSchema {
  type?: string | string[]
  enum?: readonly unknown[]
  const?: unknown
  items?: JsonSchema
  properties?: Record<string, JsonSchema>
  required?: readonly string[]
  additionalProperties?: boolean | JsonSchema
  oneOf?: readonly JsonSchema[]
  anyOf?: readonly JsonSchema[]
  [keyword: string]: unknown
}

export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue }

interface Notes {
  description?: string
  title?: string
  default?: unknown
  examples?: readonly unknown[]
}

export type ValueSchemaSpec = Notes &
  (
    | { type: 'string' | 'number' | 'integer' | 'boolean' | 'null'; enum?: readonly unknown[]; const?: unknown }
    | { type: 'array'; items?: ValueSchemaSpec }
    | { type: 'object'; properties?: ParameterSchemaSpec; additionalProperties?: boolean }
    | { type: 'json' }
    | { oneOf: readonly ValueSchemaSpec[] }
  )

export type ParameterSchemaSpec = Record<string, ValueSchemaSpec & { required?: boolean }>

interface Scalars {
  string: string
  number: number
  integer: number
  boolean: boolean
  null: null
  json: JsonValue
  array: unknown[]
  object: Record<string, unknown>
}

// Before it has inferred S, the compiler tries its constraint, which contains itself.
export type InferValue<S> = [ValueSchemaSpec] extends [S] ? unknown : InferKnown<S>

type InferKnown<S> = S extends { const: infer C }
  ? C
  : S extends { enum: readonly (infer E)[] }
    ? E
    : S extends { oneOf: readonly (infer O)[] }
      ? InferValue<O>
      : S extends { items: infer I }
        ? InferValue<I>[]
        : S extends { properties: infer P }
          ? InferArgs<P>
          : S extends { type: infer T extends keyof Scalars }
            ? Scalars[T]
            : unknown

export type InferArgs<P> = { -readonly [K in keyof P as P[K] extends { required: true } ? K : never]: InferValue<P[K]> } & {
  -readonly [K in keyof P as P[K] extends { required: true } ? never : K]?: InferValue<P[K]>
}

export class JsonSchemaError extends HarnessError {
  constructor(readonly violations: string[]) {
    super(`invalid schema: ${violations.join('; ')}`, 'UNSUPPORTED_SCHEMA')
  }
}

const notes = ['description', 'title', 'default', 'examples']
const scalar = ['type', 'enum', 'const']
const keysByType: Record<string, string[] | undefined> = {
  string: scalar,
  number: scalar,
  integer: scalar,
  boolean: scalar,
  null: scalar,
  array: ['type', 'items'],
  object: ['type', 'properties', 'additionalProperties'],
  json: ['type'],
}

export function valueSchemaSpecToJsonSchema(spec: ValueSchemaSpec, at = 'schema'): JsonSchema {
  const refuse = (fault: string) => new JsonSchemaError([`${at} ${fault}`])
  if (!isRecord(spec)) throw refuse("must be an object such as { type: 'string' }")
  const schema: JsonSchema = { ...(spec as Fields) }
  const keys = 'oneOf' in spec ? ['oneOf'] : keysByType[spec.type]
  if (!keys) throw refuse(`needs oneOf, or a type among ${Object.keys(keysByType).join(', ')}`)
  const unknown = Object.keys(spec).find((key) => !keys.includes(key) && !notes.includes(key))
  if (unknown) throw refuse(`has the key ${unknown}, which would not be checked: describe the rule, and check it in execute`)
  if ('oneOf' in spec)
    schema.oneOf = (spec.oneOf as ValueSchemaSpec[]).map((branch, i) => valueSchemaSpecToJsonSchema(branch, `${at}.oneOf[${i}]`))
  else if (spec.type === 'json') delete schema.type
  else if (spec.type === 'array' && spec.items) schema.items = valueSchemaSpecToJsonSchema(spec.items, `${at}.items`)
  else if (spec.type === 'object' && spec.properties) Object.assign(schema, parameterSchemaSpecToJsonSchema(spec.properties, at))
  return schema
}

export function parameterSchemaSpecToJsonSchema(spec: ParameterSchemaSpec, at = 'parameters'): JsonSchema {
  const properties = mapValues(spec, (member, name) => {
    const { required: _, ...rest } = isRecord(member) ? member : { required: false }
    return valueSchemaSpecToJsonSchema((isRecord(member) ? rest : member) as ValueSchemaSpec, `${at}.${name}`)
  })
  const required = Object.keys(spec).filter((name) => spec[name]?.required)
  return { type: 'object', properties, ...(required.length ? { required } : {}) }
}

function typeOf(value: unknown) {
  if (value === null) return 'null'
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value)
  return Array.isArray(value) ? 'array' : typeof value
}

/** Says where a value breaks a schema. It knows the keywords that the parameter language produces. */
export function violationsOf(schema: JsonSchema, value: unknown, at: string): string[] {
  const types = typeof schema.type === 'string' ? [schema.type] : (schema.type ?? [])
  const found = typeOf(value)
  if (types.length && !types.some((type) => type === found || (type === 'integer' && Number.isInteger(value)))) {
    return [`${at} must be of type ${types.join(' or ')}, not ${found}`]
  }
  const allowed = 'const' in schema ? [schema.const] : schema.enum
  if (allowed && !allowed.some((option) => isDeepStrictEqual(option, value))) {
    return [`${at} must be ${allowed.map((option) => JSON.stringify(option)).join(' or ')}`]
  }
  const matches = (branches: readonly JsonSchema[]) => branches.filter((branch) => !violationsOf(branch, value, at).length).length
  if (schema.oneOf && matches(schema.oneOf) !== 1)
    return [`${at} must have exactly one of its allowed forms, and has ${matches(schema.oneOf)}`]
  if (schema.anyOf && !matches(schema.anyOf)) return [`${at} has none of its allowed forms`]
  const { items } = schema
  if (Array.isArray(value)) return items ? value.flatMap((item, i) => violationsOf(items, item, `${at}[${i}]`)) : []
  return isRecord(value) ? memberViolations(schema, value, at) : []
}

function memberViolations({ required = [], properties = {}, additionalProperties }: JsonSchema, value: Fields, at: string) {
  const missing = required.filter((name) => value[name] === undefined).map((name) => `${at}.${name} is required`)
  const wrong = Object.entries(value).flatMap(([name, member]) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : additionalProperties
    if (member === undefined || schema === undefined || schema === true) return []
    return schema ? violationsOf(schema, member, `${at}.${name}`) : [`${at}.${name} is not allowed`]
  })
  return [...missing, ...wrong]
}

// A form for a row's config, made from its schema. Only what was changed is sent.

import { type FormEvent, useState } from 'react'
import { call, useCall } from '../../runtime/index.ts'
import { Button, Field, Pending, Problem, Spinner, toast, useAction } from '../../ui/index.ts'
import { useText } from './texts.ts'

interface Schema {
  type?: string
  description?: string
  default?: unknown
  enum?: unknown[]
  properties?: Record<string, Schema>
  additionalProperties?: unknown
  minimum?: number
  maximum?: number
  writeOnly?: boolean
}

interface Leaf {
  path: string[]
  schema: Schema
  value: unknown
  fallback: unknown
}

type Fields = Record<string, unknown>

const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null && !Array.isArray(value)
const member = (value: unknown, key: string) => (isFields(value) ? value[key] : undefined)
const expressionOf = (value: unknown) => member(value, '__jsExpr') as string | undefined

function leavesOf(schema: Schema, value: unknown, fallback: unknown, path: string[]): Leaf[] {
  if (!schema.properties || expressionOf(value)) return [{ path, schema, value, fallback: fallback ?? schema.default }]
  return Object.entries(schema.properties).flatMap(([key, inner]) =>
    leavesOf(inner, member(value, key), member(fallback, key), [...path, key]),
  )
}

/** The single values that differ. Null removes one. */
function changesOf(before: unknown, after: unknown, path: string[]): { path: string[]; value: unknown }[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return []
  if (!isFields(after) || !(isFields(before) || path.length === 0)) return [{ path, value: after ?? null }]
  return Object.keys({ ...(before as Fields), ...after }).flatMap((key) => changesOf(member(before, key), after[key], [...path, key]))
}

const isText = ({ schema }: Leaf) => schema.type === 'string' && !schema.enum
const show = (leaf: Leaf, value: unknown, indent = 0) =>
  value == null ? '' : isText(leaf) ? String(value) : JSON.stringify(value, null, indent)

export function ConfigForm({ id }: { id: string }) {
  const t = useText()
  const answer = useCall<{ schema?: Schema | null; defaults: unknown; config: unknown }>('plugin.config', { id })
  const [typed, setTyped] = useState<Record<string, string>>({})
  const { busy, error, run } = useAction()
  if (!answer.value) return <Pending answer={answer} />
  const { schema, defaults, config } = answer.value
  const leaves = leavesOf(schema ?? {}, config, defaults, [])
  const keyless = schema?.type === 'object' && !schema.properties && !schema.additionalProperties
  if (leaves.length === 0 || keyless) return <p className="explanation">{t('noConfig')}</p>
  const nameOf = ({ path }: Leaf) => path.join('.') || t('config')
  const parse = (leaf: Leaf, text: string) => {
    if (text.trim() === '') return leaf.path.length === 0 ? {} : undefined
    try {
      return isText(leaf) ? text : JSON.parse(text)
    } catch {
      throw new Error(t('notJSON', { name: nameOf(leaf) }))
    }
  }
  const save = async () => {
    const changes = leaves.flatMap((leaf) => {
      const text = typed[nameOf(leaf)]
      return text === undefined ? [] : changesOf(leaf.value ?? undefined, parse(leaf, text), leaf.path)
    })
    await call('plugin.configure', { id, changes })
    answer.reload()
    setTyped({})
    toast(t('saved', { name: id }))
  }
  const submit = (event: FormEvent) => {
    event.preventDefault()
    run('save', save)
  }
  return (
    <form className="stack" onSubmit={submit}>
      <div className="config-fields">
        {leaves.map((leaf) => {
          const name = nameOf(leaf)
          return (
            <Field key={name} label={name} hint={expressionOf(leaf.value) ? t('computed') : leaf.schema.description}>
              <Control
                leaf={leaf}
                text={typed[name] ?? show(leaf, leaf.value, 2)}
                onChange={(text) => setTyped({ ...typed, [name]: text })}
              />
            </Field>
          )
        })}
      </div>
      <Problem text={error} />
      <div className="actions">
        <Button variant="primary" type="submit" disabled={Object.keys(typed).length === 0}>
          {busy && <Spinner />}
          {t('save')}
        </Button>
      </div>
    </form>
  )
}

function Control({ leaf, text, onChange }: { leaf: Leaf; text: string; onChange(text: string): void }) {
  const t = useText()
  const { schema, fallback, value } = leaf
  const bound = { className: 'field', value: text, onChange: (event: { target: { value: string } }) => onChange(event.target.value) }
  const placeholder = show(leaf, fallback)
  const choices = schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined)
  const named = (choice: unknown) => (typeof choice === 'boolean' ? t(choice ? 'yes' : 'no') : String(choice))
  if (expressionOf(value)) return <input className="field mono" value={expressionOf(value)} disabled />
  if (choices) {
    return (
      <select {...bound}>
        <option value="">{fallback == null || fallback === '' ? t('byDefault') : t('withDefault', { value: named(fallback) })}</option>
        {choices.map((choice) => (
          <option key={String(choice)} value={JSON.stringify(choice)}>
            {named(choice)}
          </option>
        ))}
      </select>
    )
  }
  if (schema.type === 'number' || schema.type === 'integer') {
    return (
      <input
        {...bound}
        type="number"
        step={schema.type === 'number' ? 'any' : 1}
        min={schema.minimum}
        max={schema.maximum}
        placeholder={placeholder}
      />
    )
  }
  if (isText(leaf) && !`${value}${placeholder}`.includes('\n')) {
    return <input {...bound} type={schema.writeOnly ? 'password' : 'text'} autoComplete="off" placeholder={placeholder} />
  }
  return (
    <textarea
      {...bound}
      className="field mono"
      rows={Math.min(Math.max(text.split('\n').length, 2), 12)}
      spellCheck={false}
      placeholder={placeholder || 'JSON'}
    />
  )
}

import './forms.css'
import { type ReactNode, useState } from 'react'
import { type Answer, useCommonText } from '../runtime/index.ts'

/** A control below its label. */
export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className="labelled">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the child is one */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  )
}

/** A line of a settings page: what it is on the left, its controls on the right. */
export function SettingRow({ title, hint, children }: { title: ReactNode; hint?: ReactNode; children?: ReactNode }) {
  return (
    <div className="row setting">
      <div className="grow">
        <div className="row setting-title">{title}</div>
        {hint && <small>{hint}</small>}
      </div>
      {children}
    </div>
  )
}

export function Switch({ label, on, disabled, onChange }: { label: string; on: boolean; disabled?: boolean; onChange(on: boolean): void }) {
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-label={label}
      aria-checked={on}
      disabled={disabled}
      onClick={() => onChange(!on)}
    />
  )
}

interface ChoicesProps {
  label: string
  choices: { id: string; name: string; description?: string; disabled?: boolean; after?: ReactNode }[]
  chosen: string
  onChoose(id: string): void
}

/** One of a few, each with its description. */
export function Choices({ label, choices, chosen, onChoose }: ChoicesProps) {
  return (
    <div className="boxed" role="radiogroup" aria-label={label}>
      {choices.map(({ id, name, description, disabled, after }) => (
        <div key={id} className="row setting">
          <label className="row grow">
            <input type="radio" name={label} checked={id === chosen} disabled={disabled} onChange={() => onChoose(id)} />
            <span className="grow">
              <span className="row setting-title">{name}</span>
              <small>{description}</small>
            </span>
          </label>
          {after}
        </div>
      ))}
    </div>
  )
}

export function Problem({ text }: { text?: string }) {
  return text ? (
    <div className="notice error" role="alert">
      <span>{text}</span>
    </div>
  ) : null
}

/** What to draw while an answer has no value. */
export function Pending({ answer }: { answer: Answer<unknown> }) {
  const t = useCommonText()
  return answer.error ? <Problem text={answer.error} /> : <p className="empty">{t('loading')}</p>
}

/** Runs a form's work, one piece at a time, and keeps its failure to show beside it. */
export function useAction() {
  const [state, setState] = useState<{ busy?: string; error?: string }>({})
  const run = (name: string, work: () => Promise<unknown>) => {
    if (state.busy) return
    setState({ busy: name })
    work().then(
      () => setState({}),
      (error) => setState({ error: error.message }),
    )
  }
  return { ...state, run }
}

/** Names and their values, without those that have none. */
export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }) {
  const rows = facts.flatMap(([name, value]) => (value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : []))
  return <dl className="facts">{rows}</dl>
}

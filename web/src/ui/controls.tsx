import { Check, Copy, type LucideIcon } from 'lucide-react'
import { type ButtonHTMLAttributes, type KeyboardEvent, useState } from 'react'
import { useCommonText } from '../runtime/index.ts'
import { report } from './toasts.tsx'

export interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  variant?: 'primary' | 'ghost' | 'danger'
  icon?: LucideIcon
  /** Names a button that shows only its icon. */
  label?: string
}

export function Button({ variant, icon: Icon, label, className, children, ...rest }: ButtonProps) {
  const classes = ['button', variant ?? (children ? '' : 'ghost'), children ? '' : 'icon', className ?? '']
  return (
    <button type="button" className={classes.join(' ')} aria-label={label} title={label} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  )
}

export function CopyButton({ text }: { text: string }) {
  const t = useCommonText()
  const [copied, setCopied] = useState(false)
  const copy = async () => {
    await navigator.clipboard.writeText(text)
    setCopied(true)
    setTimeout(setCopied, 1500, false)
  }
  return <Button icon={copied ? Check : Copy} label={t(copied ? 'copied' : 'copy')} onClick={() => copy().catch(report)} />
}

export const Spinner = () => <span className="spinner" aria-hidden />

/** Moves the focus among an element's buttons with two keys, Home and End. */
export function moveFocus(event: KeyboardEvent<HTMLElement>, previous: string, next: string) {
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('button:enabled')]
  const at = buttons.indexOf(document.activeElement as HTMLElement)
  const to = { [previous]: at - 1, [next]: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key]
  if (to === undefined) return
  event.preventDefault()
  buttons.at(to)?.focus()
}

interface TabsProps {
  label: string
  tabs: { id: string; label: string }[]
  selected: string
  onSelect(id: string): void
  /** The up and down keys work too. */
  vertical?: boolean
}

export function Tabs({ label, tabs, selected, onSelect, vertical }: TabsProps) {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) =>
    vertical && /Up|Down/.test(event.key) ? moveFocus(event, 'ArrowUp', 'ArrowDown') : moveFocus(event, 'ArrowLeft', 'ArrowRight')
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, label }) => (
        <Button
          key={id}
          variant="ghost"
          role="tab"
          aria-selected={id === selected}
          tabIndex={id === selected ? 0 : -1}
          onClick={() => onSelect(id)}
        >
          {label}
        </Button>
      ))}
    </div>
  )
}

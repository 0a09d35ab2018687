import { Check, type LucideIcon } from 'lucide-react'
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react'
import { Button, type ButtonProps, moveFocus } from './controls.tsx'
import { report } from './toasts.tsx'

export interface MenuItem {
  label: string
  /** Without it, the item is a heading. If it fails, the user is told. */
  run?(): unknown
  icon?: LucideIcon
  description?: string
  checked?: boolean
  danger?: boolean
}

const MARGIN = 8

/** A button that opens a panel beside itself, which Escape or a click elsewhere closes. */
function Popover({ panel, ...button }: ButtonProps & { panel(close: () => void): ReactNode }) {
  const id = useId()
  const ref = useRef<HTMLDivElement>(null)
  const [open, setOpen] = useState(false)
  useLayoutEffect(() => {
    const element = ref.current as HTMLDivElement
    const toggled = (event: Event) => setOpen((event as ToggleEvent).newState === 'open')
    element.addEventListener('toggle', toggled)
    const move = () => place(element)
    if (open) {
      move()
      addEventListener('resize', move)
      ;(element.querySelector<HTMLElement>('[aria-checked="true"]') ?? element.querySelector('button'))?.focus()
    }
    return () => {
      element.removeEventListener('toggle', toggled)
      removeEventListener('resize', move)
    }
  }, [open])
  return (
    <>
      <Button aria-expanded={open} {...button} {...{ popovertarget: id }} />
      <div id={id} ref={ref} className="menu" style={{ opacity: open ? 1 : 0 }} {...{ popover: 'auto' }}>
        {open && panel(() => ref.current?.hidePopover())}
      </div>
    </>
  )
}

function place(panel: HTMLElement) {
  const anchor = (panel.previousElementSibling as HTMLElement).getBoundingClientRect()
  const below = innerHeight - anchor.bottom > anchor.top
  const leftward = anchor.left + panel.offsetWidth > innerWidth - MARGIN
  Object.assign(panel.style, {
    left: `${Math.max(MARGIN, leftward ? anchor.right - panel.offsetWidth : anchor.left)}px`,
    top: below ? `${anchor.bottom + 4}px` : 'auto',
    bottom: below ? 'auto' : `${innerHeight - anchor.top + 4}px`,
    maxHeight: `${(below ? innerHeight - anchor.bottom : anchor.top) - 2 * MARGIN}px`,
  })
}

export function Menu({ items, ...button }: ButtonProps & { items: (MenuItem | false | undefined)[] }) {
  const panel = (close: () => void) => (
    <div role="menu" onKeyDown={(event) => (event.key === 'Tab' ? close() : moveFocus(event, 'ArrowUp', 'ArrowDown'))}>
      {/* biome-ignore lint/suspicious/noArrayIndexKey: labels may repeat, and items have no state */}
      {items.map((item, i) => item && <Item key={i} item={item} close={close} />)}
    </div>
  )
  return <Popover aria-haspopup="menu" panel={panel} {...button} />
}

function Item({ item, close }: { item: MenuItem; close(): void }) {
  const { label, run, icon: Icon, description, checked, danger } = item
  if (!run) return <div className="menu-heading">{label}</div>
  const role = checked === undefined ? { role: 'menuitem' } : { role: 'menuitemradio', 'aria-checked': checked }
  const choose = () => {
    close()
    Promise.resolve().then(run).catch(report)
  }
  return (
    <button type="button" className={danger ? 'menu-item danger' : 'menu-item'} onClick={choose} {...role}>
      {Icon && <Icon aria-hidden />}
      <span className="grow">
        {label}
        {description && <small>{description}</small>}
      </span>
      {checked && <Check aria-hidden />}
    </button>
  )
}

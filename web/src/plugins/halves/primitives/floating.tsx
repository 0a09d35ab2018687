// What floats beside an anchor. It is in the top layer, so no dialog or scrolling pane hides it.

import { Check } from 'lucide-react'
import { type HTMLAttributes, type ReactNode, type RefObject, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { CopyButton, moveFocus, toast } from '../../../ui/index.ts'

const MARGIN = 8
const TOAST_MS = 4000

type Side = 'top' | 'bottom' | 'right'

function spot(anchor: DOMRect, panel: HTMLElement, side: Side, end = false, gap = 4, margin = MARGIN) {
  const { offsetWidth: width, offsetHeight: height } = panel
  const left = side === 'right' ? anchor.right + gap : end ? anchor.right - width : anchor.left
  const top = { right: anchor.top, top: anchor.top - height - gap, bottom: anchor.bottom + gap }[side]
  const within = (wanted: number, room: number) => Math.max(margin, Math.min(wanted, room - margin))
  return { left: within(left, innerWidth - width), top: within(top, innerHeight - height) }
}

interface PanelProps extends HTMLAttributes<HTMLDivElement> {
  at(): DOMRect | null | undefined
  side: Side
  end?: boolean
}

function Panel({ at, side, end, ...rest }: PanelProps) {
  const ref = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const [panel, anchor] = [ref.current as HTMLDivElement, at()]
    panel.togglePopover(true)
    for (const [edge, px] of Object.entries(anchor ? spot(anchor, panel, side, end) : {})) panel.style.setProperty(edge, `${px}px`)
  })
  return <div ref={ref} {...rest} {...{ popover: 'manual' }} />
}

function Hover({ anchor, panel, delay, ...look }: { anchor: ReactNode; panel?: () => ReactNode; delay: number } & Omit<PanelProps, 'at'>) {
  const ref = useRef<HTMLSpanElement>(null)
  const [wanted, setWanted] = useState(false)
  const [shown, setShown] = useState(false)
  useEffect(() => {
    const timer = setTimeout(setShown, wanted ? delay : 100, wanted)
    return () => clearTimeout(timer)
  }, [wanted, delay])
  const [show, hide] = [() => setWanted(true), () => setWanted(false)]
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears its child's events
    <span ref={ref} style={{ display: 'contents' }} onMouseEnter={show} onMouseLeave={hide} onFocus={show} onBlur={hide}>
      {anchor}
      {shown && panel && (
        <Panel at={() => ref.current?.firstElementChild?.getBoundingClientRect()} {...look}>
          {panel()}
        </Panel>
      )}
    </span>
  )
}

interface TooltipProps {
  label: string | (() => string)
  side?: Side
  delayMs?: number
  disabled?: boolean
  maxWidth?: number
  children: ReactNode
}

export function Tooltip({ label, side = 'right', delayMs = 0, disabled, maxWidth, children }: TooltipProps) {
  const panel = disabled ? undefined : typeof label === 'function' ? label : () => label
  return <Hover anchor={children} panel={panel} delay={delayMs} side={side} role="tooltip" className="given-tooltip" style={{ maxWidth }} />
}

export function HoverCard(props: { anchor: ReactNode; content: ReactNode; openDelayMs?: number; disabled?: boolean; copyText?: string }) {
  const panel = () => (
    <div className="row">
      {props.content}
      {props.copyText && <CopyButton text={props.copyText} />}
    </div>
  )
  return (
    <Hover
      anchor={props.anchor}
      panel={props.disabled ? undefined : panel}
      delay={props.openDelayMs ?? 500}
      side="right"
      className="menu"
    />
  )
}

interface MenuEntry {
  id: string
  type?: 'separator' | 'label'
  text?: string
  label?: ReactNode
  icon?: ReactNode
  disabled?: boolean
  danger?: boolean
  submenu?: readonly MenuEntry[]
}

interface MenuProps {
  open: boolean
  anchor: ReactNode
  items: readonly MenuEntry[]
  footer?: readonly MenuEntry[]
  selectedId?: string
  selectedIds?: readonly string[]
  onSelect(id: string): void
  onClose(): void
  align?: 'start' | 'end'
  side?: Side
  getAnchorRect?(): DOMRect | null
  className?: string
}

export function Menu({ open, anchor, items, footer = [], onSelect, onClose, side = 'bottom', className = '', ...props }: MenuProps) {
  const root = useRef<HTMLSpanElement>(null)
  useDismissOnOutsidePointer(root, open, () => onClose())
  const draw = ({ id, type, text, label, icon, disabled, danger, submenu }: MenuEntry): ReactNode => {
    if (type === 'separator') return <hr key={id} />
    if (type === 'label' || submenu) {
      return [
        <div key={id} className="menu-heading">
          {text ?? label}
        </div>,
        submenu?.map(draw),
      ]
    }
    return (
      <button
        key={id}
        type="button"
        role="menuitem"
        className={danger ? 'menu-item danger' : 'menu-item'}
        disabled={disabled}
        onClick={() => onSelect(id)}
      >
        {icon}
        <span className="grow">{label}</span>
        {(id === props.selectedId || props.selectedIds?.includes(id)) && <Check aria-hidden />}
      </button>
    )
  }
  const at = () => props.getAnchorRect?.() ?? root.current?.getBoundingClientRect()
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears its children's keys
    <span
      ref={root}
      className={`given-menu ${className}`}
      onKeyDown={(e) => open && (e.key === 'Escape' ? onClose() : moveFocus(e, 'ArrowUp', 'ArrowDown'))}
    >
      {anchor}
      {open && (
        <Panel at={at} side={side} end={props.align === 'end'} role="menu" className="menu">
          {[...items, ...footer].map(draw)}
        </Panel>
      )}
    </span>
  )
}

export function Toast({ text, onDone }: { text: string; onDone(): void }) {
  const done = useRef(onDone)
  done.current = onDone
  useEffect(() => {
    toast(text)
    const timer = setTimeout(() => done.current(), TOAST_MS)
    return () => clearTimeout(timer)
  }, [text])
  return null
}

export function useDismissOnOutsidePointer(root: RefObject<HTMLElement>, open: boolean, setOpen: (open: boolean) => void) {
  useEffect(() => {
    const dismiss = ({ target }: PointerEvent) => open && !root.current?.contains(target as Node) && setOpen(false)
    document.addEventListener('pointerdown', dismiss)
    return () => document.removeEventListener('pointerdown', dismiss)
  }, [root, open, setOpen])
}

/** Measures now, and again when the page moves or signal changes. */
function useMeasure<T>(measure: () => T, initial: T, signal: unknown) {
  const [value, setValue] = useState(initial)
  // biome-ignore lint/correctness/useExhaustiveDependencies: signal stands for what measure reads
  useLayoutEffect(() => {
    const ending = new AbortController()
    const update = () => setValue(measure())
    update()
    for (const event of ['scroll', 'resize']) addEventListener(event, update, { capture: true, signal: ending.signal })
    return () => ending.abort()
  }, [signal])
  return value
}

export function useAnchoredMaxHeight(ref: RefObject<HTMLElement>, cap: number, signal: unknown) {
  return useMeasure(() => Math.min(cap, (ref.current?.getBoundingClientRect().bottom ?? Infinity) - MARGIN), cap, signal)
}

export function useAnchoredPosition(
  options: { open: boolean; gap: number; margin: number } & Record<'anchorRef' | 'panelRef', RefObject<HTMLElement>>,
) {
  const { open, anchorRef, panelRef, gap, margin } = options
  const measure = () =>
    open &&
    anchorRef.current &&
    spot(anchorRef.current.getBoundingClientRect(), panelRef.current ?? anchorRef.current, 'bottom', false, gap, margin)
  return useMeasure(measure, null, open) || null
}

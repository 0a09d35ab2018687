import { ChevronDown, ChevronRight } from 'lucide-react'
import { type ButtonHTMLAttributes, forwardRef, type InputHTMLAttributes, type ReactNode } from 'react'
import { Modal as Dialog } from '../../../ui/index.ts'

const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(' ')

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & { variant?: string; size?: string; icon?: ReactNode }

// These have classes of their own, of the lowest specificity, as plugins restyle them.
export const Button = forwardRef<HTMLButtonElement, ButtonProps>(({ variant = 'ghost', size, icon, className, children, ...rest }, ref) => (
  <button ref={ref} type="button" className={classes('given-button', className)} data-variant={variant} data-size={size} {...rest}>
    {icon}
    {children}
  </button>
))

export function Pill({ active, className, ...rest }: ButtonHTMLAttributes<HTMLElement> & { active?: boolean }) {
  const props = { className: classes('given-pill', className), 'data-active': active, ...rest }
  return rest.onClick ? <button type="button" {...props} /> : <span {...props} />
}

export const Input = forwardRef<HTMLInputElement, InputHTMLAttributes<HTMLInputElement> & { icon?: ReactNode }>(
  ({ icon, className, ...rest }, ref) => (
    <span className={classes('given-input', className)}>
      {icon}
      <input ref={ref} {...rest} />
    </span>
  ),
)

export function StateDot({ state, size = 10, className }: { state: string; size?: number; className?: string }) {
  const look = state === 'ongoing' ? 'spinner' : 'given-dot'
  return <span className={classes(look, className)} data-state={state} style={{ width: size, height: size }} aria-hidden />
}

interface DisclosureProps extends Partial<Record<`${'row' | 'leading' | 'title'}ClassName` | 'className', string>> {
  icon: ReactNode
  title: string
  open: boolean
  expandable: boolean
  onToggle(): void
  keepContentWhenOpen?: boolean
  collapsedContent?: ReactNode
  children?: ReactNode
}

export function DisclosureRow(props: DisclosureProps) {
  const { open, expandable } = props
  const Chevron = open ? ChevronDown : ChevronRight
  const head = (
    <>
      <span className={classes('row', props.leadingClassName)}>{props.icon}</span>
      <span className={props.titleClassName}>{props.title}</span>
    </>
  )
  return (
    <div className={props.className} data-open={open || undefined}>
      <div className={classes('row', props.rowClassName)}>
        {expandable ? (
          <button type="button" className="plain row" aria-expanded={open} onClick={props.onToggle}>
            {head}
            <Chevron className="faint" aria-hidden />
          </button>
        ) : (
          head
        )}
        {(!open || props.keepContentWhenOpen) && props.collapsedContent}
      </div>
      {open && props.children}
    </div>
  )
}

interface ModalProps {
  open: boolean
  onClose(): void
  title: string
  description?: string
  children?: ReactNode
  footer?: ReactNode
  className?: string
  contentClassName?: string
  /** The children draw the title and the close button. */
  headless?: boolean
}

export function Modal({ open, onClose, title, description, children, footer, className, contentClassName, headless }: ModalProps) {
  if (!open) return null
  return (
    <Dialog title={title} onClose={onClose} className={classes(headless && 'given-headless', className)}>
      {headless ? (
        children
      ) : (
        <div className={classes('stack', contentClassName)}>
          {description && <div className="faint">{description}</div>}
          <div>{children}</div>
          {footer && <div className="actions">{footer}</div>}
        </div>
      )}
    </Dialog>
  )
}

interface RiskProps extends Record<'title' | 'description' | `${'acknowledge' | 'cancel' | 'confirm'}Label`, string> {
  open: boolean
  acknowledged: boolean
  disabled?: boolean
  onAcknowledgedChange(acknowledged: boolean): void
  onCancel(): void
  onConfirm(): void
}

export function RiskConfirmation(props: RiskProps) {
  const footer = (
    <>
      <Button variant="outline" onClick={props.onCancel}>
        {props.cancelLabel}
      </Button>
      <Button variant="primary" disabled={props.disabled || !props.acknowledged} onClick={props.onConfirm}>
        {props.confirmLabel}
      </Button>
    </>
  )
  return (
    <Modal open={props.open} title={props.title} description={props.description} onClose={props.onCancel} footer={footer}>
      <label className="row">
        <input type="checkbox" checked={props.acknowledged} onChange={({ target }) => props.onAcknowledgedChange(target.checked)} />
        {props.acknowledgeLabel}
      </label>
    </Modal>
  )
}

export const writeClipboard = async (text: string) =>
  (await navigator.clipboard?.writeText(text).then(
    () => true,
    () => false,
  )) ?? false

import { X } from 'lucide-react'
import { type CSSProperties, type FormEvent, Fragment, type ReactNode, useId, useLayoutEffect, useRef } from 'react'
import { createPortal } from 'react-dom'
import { createStore, useCommonText, useStore } from '../runtime/index.ts'
import { Button } from './controls.tsx'

interface ModalProps {
  title: string
  /** Called with no argument, so that a dialog's close may be given: being dismissed is no answer. */
  onClose(): void
  width?: number
  className?: string
  children: ReactNode
}

/** How a dialog is opened. It gives the way to close it, which gives the focus back. */
export const modality = {
  open(dialog: HTMLDialogElement) {
    dialog.showModal()
    return () => dialog.close()
  },
}

/** A dialog that is open while it is drawn. The focus starts at a child with data-autofocus. */
export function Modal({ title, onClose, width = 480, className = '', children }: ModalProps) {
  const t = useCommonText()
  const id = useId()
  const ref = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = ref.current as HTMLDialogElement
    const close = modality.open(dialog)
    dialog.querySelector<HTMLElement>('[data-autofocus]')?.focus()
    return close
  }, [])
  return createPortal(
    <dialog
      ref={ref}
      className={`modal ${className}`}
      style={{ '--width': `${width}px` } as CSSProperties}
      aria-labelledby={id}
      onCancel={(event) => event.target === ref.current && onClose()}
      onMouseDown={(event) => event.target === ref.current && onClose()}
    >
      <header className="row">
        <h2 id={id} className="grow clip">
          {title}
        </h2>
        <Button icon={X} label={t('close')} onClick={() => onClose()} />
      </header>
      <div className="modal-body">{children}</div>
    </dialog>,
    document.body,
  )
}

const shown = createStore<{ key: number; node: ReactNode }[]>([])
let dialogs = 0

/** Shows a dialog from outside a component, and gives what it is closed with. */
export function showDialog<T>(draw: (close: (answer?: T) => void) => ReactNode) {
  return new Promise<T | undefined>((resolve) => {
    const key = dialogs++
    const close = (answer?: T) => {
      shown.set(shown.getSnapshot().filter((dialog) => dialog.key !== key))
      resolve(answer)
    }
    shown.set([...shown.getSnapshot(), { key, node: draw(close) }])
  })
}

export function Dialogs() {
  return useStore(shown).map(({ key, node }) => <Fragment key={key}>{node}</Fragment>)
}

/** Asks before something that can't be undone. */
export function confirm(title: string, message: string, action: string) {
  return showDialog<true>((close) => (
    <Modal title={title} onClose={close} width={420}>
      <div className="stack">
        <div>{message}</div>
        <div className="actions">
          <Button data-autofocus onClick={() => close()}>
            {useCommonText.now('cancel')}
          </Button>
          <Button variant="danger" onClick={() => close(true)}>
            {action}
          </Button>
        </div>
      </div>
    </Modal>
  ))
}

/** Asks for some text. */
export function askText(title: string, initial = '', multiline = false) {
  const Field = multiline ? 'textarea' : 'input'
  return showDialog<string>((close) => {
    const submit = (event: FormEvent<HTMLFormElement>) => {
      event.preventDefault()
      close(String(new FormData(event.currentTarget).get('text')).trim() || undefined)
    }
    return (
      <Modal title={title} onClose={close}>
        <form className="stack" onSubmit={submit}>
          <Field name="text" className="field" aria-label={title} defaultValue={initial} rows={5} autoComplete="off" data-autofocus />
          <div className="actions">
            <Button onClick={() => close()}>{useCommonText.now('cancel')}</Button>
            <Button variant="primary" type="submit">
              {useCommonText.now('save')}
            </Button>
          </div>
        </form>
      </Modal>
    )
  })
}

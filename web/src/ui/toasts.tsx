import { X } from 'lucide-react'
import { useLayoutEffect, useRef } from 'react'
import { createStore, useCommonText, useStore } from '../runtime/index.ts'
import { Button } from './controls.tsx'

type Tone = 'success' | 'warn' | 'error'

const toasts = createStore<{ text: string; tone: Tone }[]>([])
const dismiss = (text: string) => toasts.set(toasts.getSnapshot().filter((other) => other.text !== text))

export function toast(text: string, tone: Tone = 'success') {
  dismiss(text)
  toasts.set([...toasts.getSnapshot().slice(-3), { text, tone }])
  setTimeout(dismiss, tone === 'success' ? 4000 : 12_000, text)
}

/** Tells the user of a failure, as in call(...).catch(report). */
export function report(error: unknown) {
  toast(error instanceof Error ? error.message : String(error), 'error')
}

export function Toasts() {
  const t = useCommonText()
  const list = useStore(toasts)
  const ref = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    // Showing it anew puts it above any dialog.
    ref.current?.togglePopover(false)
    ref.current?.togglePopover(list.length > 0)
  }, [list])
  return (
    <div ref={ref} className="toasts" role="status" {...{ popover: 'manual' }}>
      {list.map(({ text, tone }) => (
        <div key={text} className={`notice ${tone}`}>
          <span>{text}</span>
          <Button icon={X} label={t('close')} onClick={() => dismiss(text)} />
        </div>
      ))}
    </div>
  )
}

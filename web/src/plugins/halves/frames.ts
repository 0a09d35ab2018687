// A frame that is filled by srcdoc inherits the page's policy, which refuses its inline scripts.
// One that is sandboxed away from the page is sent to a document of the host's that allows them.

import type { Context } from '../../runtime/index.ts'

/** The text with which each frame is on its way there. */
const sent = new WeakMap<HTMLIFrameElement, string>()

function resend(event: Event) {
  const frame = event.target
  if (!(frame instanceof HTMLIFrameElement) || !frame.srcdoc) return
  if (!frame.sandbox.contains('allow-scripts') || frame.sandbox.contains('allow-same-origin')) return
  if (sent.get(frame) === frame.srcdoc) return void sent.delete(frame)
  sent.set(frame, frame.srcdoc)
  event.stopImmediatePropagation() // its owner is to hear only of the load in which the scripts ran
  frame.contentWindow?.location.replace(`${location.origin}/plugins/frame#${encodeURIComponent(frame.srcdoc.toWellFormed())}`)
}

export function runFrameScripts(ctx: Context) {
  document.addEventListener('load', resend, { capture: true })
  ctx.adopt(() => document.removeEventListener('load', resend, { capture: true }))
}

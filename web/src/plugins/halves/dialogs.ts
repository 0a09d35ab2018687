// Plugins put menus and dialogs of their own at the end of the body. A dialog in the
// browser's top layer would cover those and make them inert, so ours stay out of it.

/** The page, and the open dialogs from the lowest. Only the last takes input. */
const layers = [document.getElementById('root') as HTMLElement]

function restack() {
  for (const layer of layers) layer.inert = layer !== layers.at(-1)
}

export function openBelowPortals(dialog: HTMLDialogElement) {
  const cancel = () => dialog.dispatchEvent(new Event('cancel'))
  const veil = Object.assign(document.createElement('div'), { className: 'given-veil', onclick: cancel })
  // Whose key it is must be judged before any listener has closed something.
  const onKey = (event: KeyboardEvent) => {
    const { key, target, isComposing } = event
    const covered =
      dialog.inert ||
      dialog.querySelector('.menu:popover-open') ||
      [...document.querySelectorAll('[aria-modal="true"]:not(.modal)')].some((other) => other.checkVisibility())
    const ours = !covered && (target === document.body || dialog.contains(target as Node))
    if (key === 'Escape' && ours && !isComposing) setTimeout(() => event.defaultPrevented || cancel())
  }
  dialog.before(veil)
  dialog.ariaModal = 'true'
  dialog.show()
  layers.push(dialog)
  restack()
  addEventListener('keydown', onKey, { capture: true })
  return () => {
    removeEventListener('keydown', onKey, { capture: true })
    layers.splice(layers.indexOf(dialog), 1)
    restack()
    veil.remove()
    dialog.close()
  }
}

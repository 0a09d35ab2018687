import { confirm } from '../../ui/index.ts'
import { useText } from './texts.ts'

const tones = {
  active: 'success',
  connected: 'success',
  failed: 'error',
  pending: 'warn',
  reconnecting: 'warn',
  loading: '',
  unloading: '',
  connecting: '',
  disabled: '',
  disposed: '',
}

export type State = keyof typeof tones

export function StateBadge({ state }: { state: State }) {
  const t = useText()
  return <span className={`badge ${tones[state]}`}>{t(state)}</span>
}

export function confirmRemoval(name: string) {
  const t = useText.now
  return confirm(t('removeTitle', { name }), t('removeText'), t('remove'))
}

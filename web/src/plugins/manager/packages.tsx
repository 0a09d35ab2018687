import { Trash2 } from 'lucide-react'
import { type FormEvent, useState } from 'react'
import { call, useCall } from '../../runtime/index.ts'
import { Button, CodeBlock, Modal, Pending, Problem, SettingRow, Spinner, Switch, showDialog, useAction } from '../../ui/index.ts'
import { confirmRemoval } from './state.tsx'
import { useText } from './texts.ts'

interface Package {
  name: string
  version?: string
  description?: string
  source: string
  bundle: boolean
  enabled: boolean
  problem?: string
  notes?: string[]
}

interface Script {
  package: string
  event: string
  command: string
}

function askConsent(source: string, scripts: Script[]) {
  const t = useText.now
  return showDialog<object>((close) => (
    <Modal title={t('scriptsTitle')} onClose={close} width={560}>
      <div className="stack">
        <p className="explanation">{t('scriptsText', { source })}</p>
        <CodeBlock code={scripts.map((script) => `# ${script.package}: ${script.event}\n${script.command}`).join('\n')} language="sh" />
        <div className="actions">
          <Button data-autofocus onClick={() => close({ skipScripts: true })}>
            {t('skipScripts')}
          </Button>
          <Button variant="danger" onClick={() => close({ approved: scripts })}>
            {t('runScripts')}
          </Button>
        </div>
      </div>
    </Modal>
  ))
}

/** Gives nothing if the user thinks better of it. */
async function install(source: string, consent: object = {}): Promise<Package[] | undefined> {
  const { added, scripts } = await call<{ added?: Package[]; scripts?: Script[] }>('plugin.add', { source, ...consent })
  const answer = scripts && (await askConsent(source, scripts))
  return answer ? install(source, answer) : added
}

export default function Packages() {
  const t = useText()
  const answer = useCall<Package[]>('plugin.packages')
  const { busy, error, run } = useAction()
  const [source, setSource] = useState('')
  const [notes, setNotes] = useState<string[]>([])
  if (!answer.value) return <Pending answer={answer} />
  const change = (name: string, work: () => Promise<unknown>) => {
    setNotes([])
    run(name, () => work().finally(answer.reload))
  }
  const submit = (event: FormEvent) => {
    event.preventDefault()
    change('add', async () => {
      const added = await install(source.trim())
      if (added) setSource('')
      setNotes(added?.flatMap((item) => item.notes ?? []) ?? [])
    })
  }
  return (
    <>
      <form className="row" onSubmit={submit}>
        <input
          className="field"
          aria-label={t('source')}
          placeholder={t('source')}
          required
          value={source}
          onChange={(e) => setSource(e.target.value)}
        />
        <Button variant="primary" type="submit">
          {busy === 'add' && <Spinner />}
          {t('install')}
        </Button>
      </form>
      <p className="explanation">{t('trust')}</p>
      <Problem text={error} />
      {notes.map((note) => (
        <div key={note} className="notice warn" role="status">
          <span>{note}</span>
        </div>
      ))}
      <div className="boxed">
        {answer.value.length === 0 && <p className="empty">{t('noPackages')}</p>}
        {answer.value.map(({ name: id, version, description, source, bundle, enabled, problem }) => (
          <SettingRow
            key={id}
            title={
              <>
                <span className="clip">{id}</span>
                {version && <span className="badge">{version}</span>}
              </>
            }
            hint={problem ?? description ?? source}
          >
            <Button
              icon={Trash2}
              label={`${t('remove')} ${id}`}
              onClick={() => change(id, async () => (await confirmRemoval(id)) && call('plugin.remove', { id }))}
            />
            {bundle && (
              <Switch
                label={t('enable', { name: id })}
                on={enabled}
                onChange={(on) => change(id, () => call('plugin.setEnabled', { id, enabled: on }))}
              />
            )}
          </SettingRow>
        ))}
      </div>
    </>
  )
}

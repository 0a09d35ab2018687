import { Plus, Trash2 } from 'lucide-react'
import { type FormEvent, useState } from 'react'
import { call, useStream } from '../../runtime/index.ts'
import { Button, Field, Modal, Pending, Problem, report, SettingRow, Spinner, shortPath, useAction } from '../../ui/index.ts'
import { confirmRemoval, type State, StateBadge } from './state.tsx'
import { useText } from './texts.ts'

interface Server {
  name: string
  project?: string
  state: State
  error?: string
  tools: number
  prompts: number
}

export default function Servers() {
  const t = useText()
  const answer = useStream<Server[]>('mcp.list')
  const [adding, setAdding] = useState(false)
  if (!answer.value) return <Pending answer={answer} />
  const remove = async (id: string) => (await confirmRemoval(id)) && call('mcp.remove', { id })
  return (
    <>
      <div className="boxed">
        {answer.value.length === 0 && <p className="empty">{t('noServers')}</p>}
        {answer.value.map(({ name, project, state, error, tools, prompts }) => (
          <SettingRow
            key={`${project} ${name}`}
            title={
              <>
                <span className="clip">{name}</span>
                <StateBadge state={state} />
              </>
            }
            hint={[error ?? t('offers', { tools, prompts }), project && shortPath(project)].filter(Boolean).join(' · ')}
          >
            {!project && <Button icon={Trash2} label={`${t('remove')} ${name}`} onClick={() => remove(name).catch(report)} />}
          </SettingRow>
        ))}
      </div>
      <div className="actions">
        <Button icon={Plus} onClick={() => setAdding(true)}>
          {t('addServer')}
        </Button>
      </div>
      {adding && (
        <Modal title={t('addServer')} onClose={() => setAdding(false)}>
          <ServerForm onDone={() => setAdding(false)} />
        </Modal>
      )}
    </>
  )
}

const linesOf = (text = '') =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)

function pairsOf(text: string | undefined, separator: string) {
  const pairs = linesOf(text).map((line, i) => {
    const at = line.indexOf(separator)
    if (at < 1) throw new Error(useText.now('badLine', { line: i + 1, separator }))
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()]
  })
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined
}

function ServerForm({ onDone }: { onDone(): void }) {
  const t = useText()
  const [transport, setTransport] = useState('stdio')
  const { busy, error, run } = useAction()
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault()
    const { serverName, command, args, env, url, headers } = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>
    run('add', async () => {
      const reach = {
        command: command?.trim(),
        args: args ? linesOf(args) : undefined,
        env: pairsOf(env, '='),
        url,
        headers: pairsOf(headers, ':'),
      }
      await call('mcp.add', { serverName: serverName?.trim(), transport, ...reach })
      onDone()
    })
  }
  const lines = (name: 'args' | 'env' | 'headers', placeholder: string) => (
    <Field key={name} label={t(name)} hint={t('perLine')}>
      <textarea name={name} className="field mono" rows={2} placeholder={placeholder} />
    </Field>
  )
  return (
    <form className="stack" autoComplete="off" spellCheck={false} onSubmit={submit}>
      <Field label={t('name')}>
        <input name="serverName" className="field" required data-autofocus />
      </Field>
      <Field label={t('transport')}>
        <select className="field" value={transport} onChange={(event) => setTransport(event.target.value)}>
          <option value="stdio">{t('stdio')}</option>
          <option value="streamable-http">HTTP</option>
          <option value="sse">SSE</option>
        </select>
      </Field>
      {transport === 'stdio'
        ? [
            <Field key="command" label={t('command')}>
              <input name="command" className="field mono" placeholder="npx" required />
            </Field>,
            lines('args', '-y\nsome-server'),
            lines('env', 'NAME=value'),
          ]
        : [
            <Field key="url" label={t('url')}>
              <input name="url" type="url" className="field" required />
            </Field>,
            lines('headers', 'Authorization: Bearer …'),
          ]}
      <Problem text={error} />
      <div className="actions">
        <Button variant="primary" type="submit">
          {busy && <Spinner />}
          {t('add')}
        </Button>
      </div>
    </form>
  )
}

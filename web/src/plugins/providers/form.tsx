import { type FormEvent, useId, useState } from 'react'
import { call, page } from '../../runtime/index.ts'
import { Button, Field, formatDuration, Problem, Spinner, useAction } from '../../ui/index.ts'
import { type Model, type Provider, useText } from './shared.ts'

const protocols = {
  'openai-completions': 'OpenAI Chat Completions',
  'openai-responses': 'OpenAI Responses',
  'anthropic-messages': 'Anthropic Messages',
}

interface FormProps {
  /** Without one, the form is for a new server. */
  provider?: Provider
  all: Provider[]
  /** The provider must answer, and then becomes the default. */
  first?: boolean
  onDone(): void
}

export function ProviderForm({ provider, all, first, onDone }: FormProps) {
  const t = useText()
  const listId = useId()
  const { busy, error, run } = useAction()
  const [typed, setTyped] = useState({
    id: provider?.id ?? '',
    baseURL: provider?.baseURL ?? '',
    api: provider?.api ?? 'openai-completions',
    key: '',
    model: provider?.defaultModel ?? '',
  })
  const [found, setFound] = useState<Model[]>()
  const [news, setNews] = useState('')
  const ownAddress = !provider?.ready || provider.local
  const known = found ?? provider?.models ?? []
  const model = typed.model.trim()

  const bind = (key: keyof typeof typed) => ({
    className: 'field',
    value: typed[key],
    autoComplete: 'off',
    spellCheck: false,
    onChange({ target }: { target: { value: string } }) {
      setTyped({ ...typed, [key]: target.value })
      setNews('')
    },
  })
  const draft = (models = known) => {
    const id = typed.id.trim()
    if (!provider && all.some((other) => other.id === id)) throw new Error(t('taken', { name: id }))
    const own = {
      baseURL: typed.baseURL.trim(),
      api: typed.api,
      models: model && !models.some((m) => m.id === model) ? [...models, { id: model }] : models,
    }
    return { provider: id, apiKey: typed.key.trim(), ...(ownAddress && own) }
  }
  const discover = async () => {
    const models = await call<Model[]>('llm.discoverModels', draft())
    setFound(models)
    setTyped((now) => ({ ...now, model: now.model || (models[0]?.id ?? '') }))
    setNews(t('discovered', { count: models.length }))
    return models
  }
  const test = async () => {
    const models = ownAddress && !model && known.length === 0 ? await discover() : known
    const result = await call<{ model: string; milliseconds: number }>('llm.test', { ...draft(models), model: model || models[0]?.id })
    setNews(t('tested', { model: result.model, time: formatDuration(result.milliseconds) }))
    return { models, model: result.model }
  }
  const save = async () => {
    const tested = first ? await test() : undefined
    const saved = draft(tested?.models)
    if (saved.apiKey || ownAddress || !provider?.usable) await call('llm.save', saved)
    if (tested) await call('llm.setDefault', { provider: saved.provider, model: tested.model })
    page.emit('models/changed')
    onDone()
  }
  const start = (name: string, work: () => Promise<unknown>) => {
    setNews('')
    run(name, work)
  }
  const submit = (event: FormEvent) => {
    event.preventDefault()
    start('save', save)
  }

  return (
    <form className="stack" onSubmit={submit}>
      {!provider && (
        <Field label={t('name')} hint={t('nameHint')}>
          <input {...bind('id')} placeholder="my-server" required data-autofocus />
        </Field>
      )}
      {ownAddress && (
        <Field label={t('address')}>
          <input {...bind('baseURL')} type="url" placeholder="https://example.com/v1" required />
        </Field>
      )}
      {!provider?.ready && (
        <Field label={t('protocol')}>
          <select {...bind('api')}>
            {Object.entries(protocols).map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </Field>
      )}
      {!provider?.local && (
        <Field label={t('key')} hint={<KeyHint provider={provider} />}>
          <input
            {...bind('key')}
            type="password"
            placeholder={provider?.maskedKey}
            disabled={provider?.keySource === 'env'}
            required={provider?.ready && !provider.maskedKey}
            data-autofocus
          />
        </Field>
      )}
      <Field label={t('model')}>
        <input {...bind('model')} list={listId} placeholder={provider?.defaultModel ?? t('firstModel')} />
      </Field>
      <datalist id={listId}>
        {known.map(({ id }) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      <Problem text={error} />
      {news && !error && (
        <div className="notice success" role="status">
          {news}
        </div>
      )}
      <div className="actions">
        <Button onClick={() => start('discover', discover)}>
          {busy === 'discover' && <Spinner />}
          {t('discover')}
        </Button>
        {!first && (
          <Button onClick={() => start('test', test)}>
            {busy === 'test' && <Spinner />}
            {t('test')}
          </Button>
        )}
        <span className="grow" />
        {first && <Button onClick={onDone}>{t('later')}</Button>}
        <Button variant="primary" type="submit">
          {busy === 'save' && <Spinner />}
          {t(first ? 'connect' : 'save')}
        </Button>
      </div>
    </form>
  )
}

function KeyHint({ provider }: { provider?: Provider }) {
  const t = useText()
  if (provider?.keySource === 'env') return t('keyFromEnv', { name: provider.keyName })
  return (
    <>
      {t(provider?.maskedKey ? 'keyKept' : 'keyStored')}{' '}
      {provider?.keyURL && (
        <a href={provider.keyURL} target="_blank" rel="noreferrer">
          {t('getKey')}
        </a>
      )}
    </>
  )
}

import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import { call, useStream } from '../../runtime/index.ts'
import { confirm, Facts, Pending, Problem, report, Switch, shortPath } from '../../ui/index.ts'
import { ConfigForm } from './config.tsx'
import { type State, StateBadge } from './state.tsx'
import { useText } from './texts.ts'

interface Status {
  id: string
  state: State
  error?: string
  waitsFor?: string[]
  registered?: string[]
  children?: Status[]
}

interface Row extends Status {
  name: string
  groups?: string[]
  place: string
  patchedBy?: string[]
  shipped: boolean
  locked: boolean
}

const failureIn = (status: Status): string | undefined => status.error ?? status.children?.map(failureIn).find(Boolean)
const groupOf = (row: Row) => (failureIn(row) || row.state === 'pending' ? 'troubled' : row.shipped ? 'shipped' : 'own')

export default function Tree() {
  const t = useText()
  const answer = useStream<Row[]>('plugin.tree')
  const [query, setQuery] = useState('')
  if (!answer.value) return <Pending answer={answer} />
  const rows = answer.value.filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(query.trim().toLowerCase()))
  return (
    <>
      <input
        className="field"
        type="search"
        aria-label={t('filter')}
        placeholder={t('filter')}
        value={query}
        onChange={(e) => setQuery(e.target.value)}
      />
      {rows.length === 0 && <p className="empty">{t('noMatch')}</p>}
      {(['troubled', 'own', 'shipped'] as const).map((group) => {
        const members = rows.filter((row) => groupOf(row) === group)
        return members.length === 0 ? null : (
          <div key={group} className="stack">
            <h3 className="subheading">
              {t(group)} <span className="faint">{members.length}</span>
            </h3>
            <div className="boxed">
              {members.map((row) => (
                <PluginRow key={`${row.groups} ${row.id} ${row.place}`} row={row} />
              ))}
            </div>
          </div>
        )
      })}
    </>
  )
}

function PluginRow({ row }: { row: Row }) {
  const t = useText()
  const [open, setOpen] = useState(false)
  const { id, state, waitsFor } = row
  const enable = async (enabled: boolean) => {
    if (enabled || !row.shipped || (await confirm(t('offTitle', { name: id }), t('offText'), t('off'))))
      await call('plugin.setEnabled', { id, enabled })
  }
  return (
    <div className="plugin" data-plugin={id}>
      <div className="row">
        <button type="button" className="plain row grow plugin-head" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight aria-hidden />
          <span className="clip setting-title">{[...(row.groups ?? []), id].join(' › ')}</span>
          <span className="clip grow faint small plugin-name">{row.name !== id && shortPath(row.name)}</span>
        </button>
        {state !== 'active' && <StateBadge state={state} />}
        <Switch
          label={t('enable', { name: id })}
          on={state !== 'disabled'}
          disabled={row.locked}
          onChange={(on) => enable(on).catch(report)}
        />
      </div>
      <Problem text={failureIn(row)} />
      {waitsFor && <div className="notice warn">{t('waitsFor', { services: waitsFor.join(', ') })}</div>}
      {open && <Details row={row} />}
    </div>
  )
}

function Details({ row }: { row: Row }) {
  const t = useText()
  const facts = {
    name: shortPath(row.name),
    place: shortPath(row.place),
    patchedBy: row.patchedBy?.map((path) => shortPath(path)).join(', '),
    registered: [...new Set(row.registered)].join(', '),
    children: row.children && <Parts parts={row.children} />,
  }
  return (
    <div className="stack plugin-details">
      <Facts facts={Object.entries(facts).map(([key, value]) => [t(key as 'name'), value])} />
      {row.locked ? <p className="explanation">{t('locked')}</p> : <ConfigForm id={row.id} />}
    </div>
  )
}

function Parts({ parts }: { parts: Status[] }) {
  const t = useText()
  return (
    <ul className="plugin-parts">
      {parts.map(({ id, state, waitsFor, children }, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: parts may share an id
        <li key={i}>
          {id} <StateBadge state={state} /> {waitsFor && <span className="faint">{t('waitsFor', { services: waitsFor.join(', ') })}</span>}
          {children && <Parts parts={children} />}
        </li>
      ))}
    </ul>
  )
}

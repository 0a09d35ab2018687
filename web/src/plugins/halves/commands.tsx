// ctx.commandUi: slash commands that open a list to choose from.

import { type Context, Service, sessions } from '../../runtime/index.ts'
import { confirm, Modal, report, showDialog } from '../../ui/index.ts'
import type { InputTriggers } from './triggers.ts'

interface Option {
  id: string
  label: string
  detail?: string
  active?: boolean
  confirmation?: { title: string; description: string; confirmLabel: string }
}

type Place = { sessionId: string }

interface Command {
  name: string
  description?: string
  available(session: Place): boolean
  ui: { options(session: Place, signal: AbortSignal): Promise<readonly Option[]>; onSelect(option: Option, session: Place): unknown }
}

async function choose({ name, ui }: Command, place: Place) {
  const options = await ui.options(place, new AbortController().signal)
  const chosen = await showDialog<Option>((close) => (
    <Modal title={`/${name}`} onClose={() => close()}>
      {options.map((option) => (
        <button key={option.id} type="button" className="menu-item" aria-current={option.active} onClick={() => close(option)}>
          <span className="grow">
            {option.label}
            <small>{option.detail}</small>
          </span>
          {option.active && <span className="dot" />}
        </button>
      ))}
    </Modal>
  ))
  const risk = chosen?.confirmation
  if (chosen && (!risk || (await confirm(risk.title, risk.description, risk.confirmLabel)))) await ui.onSelect(chosen, place)
}

export class CommandUi extends Service {
  private readonly commands = new Map<Command, { listed: boolean }>()

  constructor(ctx: Context, triggers: InputTriggers) {
    super(ctx, 'commandUi')
    const offered = (place: Place) => [...this.commands.keys()].filter((command) => command.available(place))
    const open = (place: Place, line: string) => {
      const command = offered(place).find(({ name }) => line === `/${name}`)
      if (!command) return
      sessions.get(place.sessionId).input.setDraft('')
      choose(command, place).catch(report)
      return 'handled' as const
    }
    triggers.registerSource({
      trigger: '/',
      name: 'commandUi',
      candidates: async (place, { query }) => offered(place).filter((c) => this.commands.get(c)?.listed && c.name.includes(query)),
      onPick: ({ session, candidate }) => open(session, `/${candidate.name}`),
      matchEnter: async (place, line) => open(place, line),
    })
  }

  private add(command: Command, listed: boolean) {
    this.commands.set(command, { listed })
    return this.ctx.adopt(() => this.commands.delete(command))
  }

  register(command: Command) {
    return this.add(command, true)
  }

  /** Gives a list to one of the host's commands, for when it is sent without arguments. */
  decorate(command: Command) {
    return this.add(command, false)
  }
}

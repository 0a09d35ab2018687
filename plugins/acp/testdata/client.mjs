// Drives dsh with the protocol's own library, and prints what an editor would learn.
import { spawn } from 'node:child_process'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'

const [binary, mcpServer] = process.argv.slice(2)
const print = (label, value) => console.log(label, JSON.stringify(value))
const cwd = process.cwd()

async function connect(work) {
  const dsh = spawn(binary, ['acp'], { stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = new Promise((resolve) => dsh.on('exit', resolve))
  let agent
  await acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params: { sessionId, update } }) => {
      print(update.sessionUpdate, update)
      if (update.content?.text === 'Waiting') agent.notify('session/cancel', { sessionId })
    })
    .onRequest('session/request_permission', ({ params }) => {
      print('permission', params)
      return { outcome: { outcome: 'selected', optionId: params.options[0].optionId } }
    })
    .onRequest('elicitation/create', () => ({ action: 'accept', content: { choice: 'Blue' } }))
    .connectWith(acp.ndJsonStream(Writable.toWeb(dsh.stdin), Readable.toWeb(dsh.stdout)), async (peer) => {
      agent = peer
      const ask = (method, params) =>
        agent
          .request(method, params)
          .catch((error) => ({ error: error.message }))
          .then((answer) => {
            print(method, answer)
            return answer
          })
      await ask('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: { elicitation: { form: {} } } })
      await work(ask)
    })
  dsh.stdin.end()
  print('exit', await exited)
}

let sessionId
await connect(async (ask) => {
  const mcpServers = [{ name: 'My server', command: process.execPath, args: [mcpServer], env: [] }]
  ;({ sessionId } = await ask('session/new', { cwd, mcpServers }))
  const prompt = (text, ...more) => ask('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] })
  await prompt('Work on ', { type: 'resource', resource: { uri: 'file:///unsaved.txt', text: 'from the editor' } })
  await prompt('Wait')
  await prompt('Fail')
  await ask('session/set_mode', { sessionId, modeId: 'plan' })
  await ask('session/set_config_option', { sessionId, configId: 'model', value: 'deepseek-official/deepseek-v4-pro' })
  await prompt('Plan')
  await prompt('/permission read-only')
})
print('RECONNECT', null)
await connect(async (ask) => {
  await ask('session/list', { cwd })
  await ask('session/load', { sessionId, cwd, mcpServers: [] })
  await ask('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Again' }] })
  await ask('session/delete', { sessionId })
  await ask('session/resume', { sessionId, cwd })
})

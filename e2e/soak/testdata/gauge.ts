// Tells over HTTP what the plugin host holds.
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setFlagsFromString, writeHeapSnapshot } from 'node:v8'
import { runInNewContext } from 'node:vm'

export function apply(_: unknown, config: { addressFile: string }) {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  const server = createServer((request, response) => {
    const snapshot = new URL(request.url ?? '', 'http://gauge').searchParams.get('snapshot')
    if (snapshot) writeHeapSnapshot(snapshot)
    collect()
    const { heapUsed, external } = process.memoryUsage()
    response.end(JSON.stringify({ hostHeap: (heapUsed + external) >> 10, hostPID: process.pid }))
  })
  server.listen(0, '127.0.0.1', () => writeFileSync(config.addressFile, `http://127.0.0.1:${(server.address() as AddressInfo).port}`))
}

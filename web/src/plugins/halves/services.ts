// The services that only outside plugins use.

import type { Context } from '../../runtime/index.ts'
import { Webview } from './webview.tsx'

export function provideServices(ctx: Context) {
  new Webview(ctx, 'webview')
}

import './ui/tokens.css'
import './ui/base.css'
import { createRoot } from 'react-dom/client'
import { plugins } from './plugins/index.ts'
import { page, Slot, startServices } from './runtime/index.ts'

startServices()
for (const plugin of plugins) page.plugin(plugin)
createRoot(document.getElementById('root') as HTMLElement).render(<Slot name="root" />)

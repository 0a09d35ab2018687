// @deepseek-ai/dsh-client-ui-primitives: its names and props, in dsh's look.

import './primitives.css'
import * as blocks from './blocks.tsx'
import * as controls from './controls.tsx'
import * as floating from './floating.tsx'
import { icons } from './icons.tsx'
import { JsonTree } from './json.tsx'
import * as shell from './shell.tsx'

export const primitives = { ...blocks, ...controls, ...floating, ...icons, ...shell, JsonTree }

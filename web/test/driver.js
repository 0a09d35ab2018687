// Runs the scripts that the Go tests send, one JSON line each, in Chromium.

import assert from 'node:assert/strict'
import { mkdirSync } from 'node:fs'
import { createInterface } from 'node:readline'
import axe from 'axe-core'
import { chromium } from 'playwright-core'

const PATIENCE = 90_000
const browser = await chromium.launch({ executablePath: process.argv[2] })
const scopes = new Map()

function recordToasts() {
  window.toasts = new Set()
  document.addEventListener('beforetoggle', ({ target }) => target.matches('.toasts') && window.toasts.add(target.textContent), {
    capture: true,
  })
}

/** What a test's scripts can use by name. They keep values of their own in state. */
function newScope() {
  const scope = {
    assert,
    state: {},
    page: undefined,
    /** Uncaught errors and breaches of the content security policy. A test that expects some empties it. */
    errors: [],

    async open(url, options) {
      const context = await browser.newContext({ viewport: { width: 1440, height: 960 }, locale: 'en', ...options })
      context.setDefaultTimeout(PATIENCE)
      context.on('weberror', (error) => scope.errors.push(error.error().stack))
      context.on('console', (message) => /Content Security Policy/.test(message.text()) && scope.errors.push(message.text()))
      await context.addInitScript(recordToasts)
      scope.page = await context.newPage()
      await scope.page.goto(url)
      await scope.page.locator('.session-header').waitFor()
    },

    close: () => scope.page?.context().close(),
    see: (text, tab = scope.page) => tab.getByText(text).filter({ visible: true }).first().waitFor(),
    button: (name, tab = scope.page) => tab.getByRole('button', { name, exact: typeof name === 'string' }),

    /** Waits for a toast, which may have come and gone already. */
    toasted: (text) => scope.page.waitForFunction((text) => [...window.toasts].some((shown) => shown.includes(text)), text),

    async send(text, tab = scope.page) {
      await tab.locator('.composer textarea').fill(text)
      await tab.keyboard.press('Enter')
    },

    /** Fails on what axe finds serious. With DSH_SCREENSHOTS set to a folder, it also saves the view in every form. */
    async inspect(name) {
      const { page } = scope
      const folder = process.env.DSH_SCREENSHOTS
      await page.evaluate(axe.source)
      const forms = folder ? ['light 1440', 'dark 1440', 'dark 390', 'light 390'] : ['light 1440']
      for (const form of forms) {
        const [colorScheme, width] = form.split(' ')
        await page.emulateMedia({ colorScheme })
        await page.setViewportSize({ width: Number(width), height: width === '390' ? 844 : 960 })
        if (folder) {
          mkdirSync(folder, { recursive: true })
          await page.screenshot({ path: `${folder}/${name}-${colorScheme}-${width}.png`, animations: 'disabled' })
        }
        const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }))
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
        const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))
        assert.deepEqual(found, [], `axe in ${name}, ${form}:\n${found.join('\n')}`)
      }
      await page.setViewportSize({ width: 1440, height: 960 })
    },
  }
  return scope
}

async function run(test, script) {
  const scope = scopes.get(test) ?? newScope()
  scopes.set(test, scope)
  const AsyncFunction = run.constructor
  try {
    const value = await new AsyncFunction(...Object.keys(scope), script)(...Object.values(scope))
    assert.deepEqual(scope.errors.splice(0), [])
    return `ok ${JSON.stringify(value ?? null)}`
  } catch (error) {
    const shown = await scope.page?.innerText('body', { timeout: 2000 }).catch(String)
    return JSON.stringify(`${error.message}\n${scope.errors.splice(0).join('\n')}\nThe page shows:\n${shown?.slice(-2000)}`)
  }
}

for await (const line of createInterface({ input: process.stdin })) console.log(await run(...JSON.parse(line)))
await browser.close()

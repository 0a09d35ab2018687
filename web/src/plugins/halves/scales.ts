// The theme's scales of colour and type, which only outside plugins use. They are worked out from a few numbers.

const steps = [0, 50, 60, 75, 100, 150, 200, 250, 300, 400, 450, 500, 550, 600, 700, 750, 800, 850, 875, 900, 950, 1000]

/** Each colour at its step 500. Lower steps go towards white, and higher ones towards black. */
const hues = {
  neutral: '#84877f',
  'neutral-bluish': '#808890',
  deepseek: '#2f8f77',
  blue: '#3d7fd6',
  green: '#35994f',
  red: '#d9483c',
  amber: '#d9951a',
}

const colours = Object.entries(hues).flatMap(([name, middle]) =>
  steps.map((step) => {
    const share = Math.abs(step - 500) / 5
    return `--dsw-static-${name}-${step || '00'}: color-mix(in oklab, ${step < 500 ? 'white' : 'black'} ${step < 500 ? share : share * 0.8}%, ${middle})`
  }),
)

const sizes = { 'xxxs-11': 11, 'xxs-12': 12, 'xs-13': 13, 's-14': 14, 'base-16': 16, 'm-18': 18, 'l-20': 20, 'xl-24': 24 }
const markdown = {
  h1: 22,
  h2: 19,
  h3: 17,
  h4: 15,
  base: 15,
  small: 13,
  table: 14,
  'table-head': 14,
  code: 13,
  'code-block': 13,
  'code-block-small': 12,
}

const faces = [
  ...Object.entries(sizes).flatMap(([name, size]) => [name, name.replace('-', '-strong-')].map((face) => [face, size] as const)),
  ...Object.entries(markdown).flatMap(([name, size]) =>
    (/^(base|small)$/.test(name) ? ['', '-strong', '-italic', '-strong-italic'] : ['']).map(
      (form) => [`markdown-${name}${form}`, size] as const,
    ),
  ),
]

const fonts = faces.flatMap(([name, size]) => {
  const parts = {
    'font-style': name.includes('italic') ? 'italic' : 'normal',
    'font-weight': /strong|h\d|head/.test(name) || size > 16 ? 500 : 400,
    'font-size': `${size}px`,
    'line-height': `${Math.round(size * 1.5)}px`,
    'font-family': name.includes('code') ? 'var(--mono)' : 'var(--dsw-font-family)',
  }
  const whole = Object.values(parts).join(' ').replace('px ', 'px / ')
  return [`--dsw-font-${name}: ${whole}`, ...Object.entries(parts).map(([part, value]) => `--dsw-font-${name}-${part}: ${value}`)]
})

/** In a layer, so that the page's sheets and every plugin's win. */
export function addScales() {
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(`@layer scales { body { ${[...colours, ...fonts].join(';')} } }`)
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet]
}

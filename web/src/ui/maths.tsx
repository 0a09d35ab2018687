// Loaded only when there is a formula to draw.

import { renderToString } from 'katex'

/** Browsers lay out MathML themselves, so no fonts or styles are needed. */
export default function Maths({ source, display }: { source: string; display: boolean }) {
  const html = renderToString(source, { output: 'mathml', displayMode: display, throwOnError: false, strict: false, maxSize: 50 })
  // biome-ignore lint/security/noDangerouslySetInnerHtml: KaTeX escapes its input, and trusts no link or image
  return <span className={display ? 'maths-block' : undefined} dangerouslySetInnerHTML={{ __html: html }} />
}

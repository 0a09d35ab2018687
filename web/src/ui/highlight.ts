// Loaded only when there is code to colour.

import hljs from 'highlight.js/lib/common'

export function highlight(code: string, language: string) {
  return hljs.getLanguage(language) && hljs.highlight(code, { language, ignoreIllegals: true }).value
}

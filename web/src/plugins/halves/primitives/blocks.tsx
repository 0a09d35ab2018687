// Text, code and tool cards, drawn by the page's own parts.

import { lexer, type Token } from 'marked'
import type { Card } from '../../../runtime/index.ts'
import { CardBody, CodeBlock as Code, type FileMentions, Markdown, Mentions } from '../../../ui/index.ts'

export const MarkdownText = ({ fileMentions, ...props }: { text: string; streaming?: boolean; fileMentions?: FileMentions }) => (
  <Mentions.Provider value={fileMentions}>
    <Markdown {...props} />
  </Mentions.Provider>
)

export const DEFAULT_TERMINAL_MAX_LINES = 16
export const DEFAULT_READ_MAX_LINES = 16
export const DEFAULT_DIFF_MAX_LINES = 16
export const DEFAULT_SEARCH_MAX_LINES = 16

type Props = Omit<Card, 'card'> & { className?: string; running?: boolean }

function Block({ className, running, ...card }: Props & Pick<Card, 'card'>) {
  return (
    <div className={className}>
      <CardBody card={card} running={running} text={card.output} />
    </div>
  )
}

export const TerminalBlock = (props: Props & { command: string }) => <Block {...props} card="terminal" title={props.command} />
export const ReadBlock = (props: Props & { label?: string }) => <Block {...props} card="read" path={props.label} />
export const DiffBlock = (props: Props) => <Block {...props} card="diff" />
export const SearchBlock = (props: Props) => <Block {...props} card="search" />
export const WebBlock = (props: Props) => <Block {...props} card="web" />

export const MessageText = ({ text }: { text: string }) => <div style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>{text}</div>

export function CodeBlock({ code, lang, className }: { code: string; lang?: string; className?: string }) {
  return (
    <div className={className}>
      <Code code={code} language={lang} />
    </div>
  )
}

export function JsonBlock({ label, payload, defaultOpen }: { label: string; payload: unknown; defaultOpen?: boolean }) {
  return (
    <details open={defaultOpen}>
      <summary>{label}</summary>
      <CodeBlock code={JSON.stringify(payload, null, 2) ?? ''} lang="json" />
    </details>
  )
}

function plain(token: Token): string {
  if ('items' in token) return token.items.map(plain).join('\n')
  if ('tokens' in token && token.tokens) return token.tokens.map(plain).join('')
  return 'text' in token ? token.text : ''
}

export function extractMarkdownPlainText(markdown: string, { mode = 'all' }: { mode?: 'all' | 'first-line' | 'first-paragraph' } = {}) {
  const blocks = lexer(markdown).filter((token) => plain(token).trim())
  if (mode === 'all') return blocks.map(plain).join('\n\n')
  const block = (mode === 'first-paragraph' && blocks.find((token) => token.type === 'paragraph')) || blocks[0]
  const text = block ? plain(block) : ''
  return mode === 'first-line' ? (text.split('\n')[0] ?? '') : text.replace(/\s+/g, ' ')
}

import { type Reference, SessionReferenceError } from '../hosted/references.ts'

export { SessionReferenceError }
export const SESSION_REFERENCE_SCHEME = 'dsh-session:'
export const MAX_REFERENCES = 3

export const encodeSessionReferenceUri = (id: string) => SESSION_REFERENCE_SCHEME + Buffer.from(JSON.stringify(id)).toString('base64url')

export function decodeSessionReferenceUri(uri: string): string {
  try {
    const id = JSON.parse(Buffer.from(uri.slice(SESSION_REFERENCE_SCHEME.length), 'base64url').toString())
    if (typeof id === 'string' && encodeSessionReferenceUri(id) === uri) return id
  } catch {}
  throw new SessionReferenceError(`${uri} names no session`, 'SESSION_REFERENCE_INVALID_REFERENCE')
}

export const formatSessionReferenceMention = ({ sessionId, label = sessionId }: Reference) =>
  `@[${label.replace(/[\\\]]/g, '\\$&')}](${encodeSessionReferenceUri(sessionId)})`

/** Takes the references out of a text, and leaves their labels. */
export function parseSessionReferenceText(given: string) {
  const references: Reference[] = []
  // A label's length is bounded, so that a text of many @[ takes linear time.
  const mention = /@\[((?:\\.|[^\\\]]){0,1000})\]\((dsh-session:[^\s)]*)\)|dsh-session:[\w-]+/g
  const text = given.replace(mention, (bare, escaped: string | undefined, uri = bare) => {
    const sessionId = decodeSessionReferenceUri(uri)
    const label = escaped?.replace(/\\(.)/g, '$1') ?? sessionId
    references.push({ sessionId, label })
    return `@${label}`
  })
  return { text, references }
}

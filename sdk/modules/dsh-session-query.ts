export { extractSessionEventText, SessionQueryError } from '../hosted/query.ts'

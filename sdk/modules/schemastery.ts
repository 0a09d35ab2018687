import { addDescribe } from '../adapt/shorthand.ts'
import Schema from '../vendor/schemastery.js'

declare global {
  interface Schemastery<S, T> {
    /** Another name for description. */
    describe(text: string): Schemastery<S, T>
  }
}

addDescribe(Schema.prototype)
// Compiled CommonJS reads the default export with or without an interop helper.
Object.assign(Schema, { default: Schema })

export default Schema
export { Schema }

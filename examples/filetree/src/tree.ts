export interface Entry {
  name: string
  /** Only a folder has them. */
  children?: Entry[]
}

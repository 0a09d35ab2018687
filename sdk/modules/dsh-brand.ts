export type Branded<_Brand> = string

/** Gives a string the type of an id. */
export const brandString = <T extends string = string>(value: string) => value as T

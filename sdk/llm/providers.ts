// What an adapter for a provider needs beside LlmAdapter.

import type { RetryPolicy } from '../api.ts'
import { LlmError } from '../host/errors.ts'
import z from '../modules/schemastery.ts'

export const APP_IDENTITY = { product: 'dsh', version: 'plugin', url: 'https://github.com/dsh/dsh' }

export const userAgent = ({ product, version, url } = APP_IDENTITY) => `${product}/${version} (+${url})`
export const attributionHeaders = (identity = APP_IDENTITY) => ({ 'user-agent': userAgent(identity) })

export function normalizeApiKey(raw: string) {
  const value = raw.trim()
  return /^[!-~]+$/.test(value) ? { ok: true, value } : { ok: false, reason: value ? 'illegalCharacters' : 'empty' }
}

/** Returns a key without the space around it. The error names where it came from, and never shows it. */
export function assertUsableApiKey(raw: string, plugin: string, source: string) {
  const { value, reason } = normalizeApiKey(raw)
  if (value) return value
  throw new LlmError(`${plugin}: ${source} ${reason === 'empty' ? 'is empty' : 'has characters that no key has'}`, 'INVALID_CREDENTIAL')
}

/** Whether a provider's message says that the request was too long for the model. */
export const isContextWindowExceededError = (detail: string) =>
  /context[ _-](length|window)/i.test(detail) && /exceed|maximum|too (long|large)|overflow/i.test(detail)

/** Whether a provider's message says that the account has run out, which no retry mends. */
export const isQuotaExceededError = (detail: string) =>
  /quota|balance|credits|usage[ _-]limit/i.test(detail) && /insufficient|exceed|exhaust|deplet|reached|out of/i.test(detail)

export const RetryPolicySchema = z.union([
  z.object({
    mode: z.union(['normal', 'always']).required(),
    maxRetries: z.natural(),
    retryableCodes: z.union([z.array(z.string()).min(1)]),
    backoff: z.object({ initialDelayMs: z.number().min(0), maxDelayMs: z.number().min(0), jitterRatio: z.percent() }),
  }),
])

const retryDefaults = {
  maxRetries: 5,
  initialDelayMs: 500,
  maxDelayMs: 10_000,
  jitterRatio: 0.1,
  retryableCodes: ['EMPTY_RESPONSE', 'RATE_LIMIT', 'SERVER', 'STREAM_CLOSED', 'TIMEOUT', 'TRANSPORT'],
}

export function resolveRetryPolicy(config?: object): RetryPolicy {
  const { backoff, ...given } = RetryPolicySchema((config ?? { mode: 'normal' }) as never)
  return { ...retryDefaults, ...given, ...backoff }
}

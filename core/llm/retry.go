package llm

// RetryPolicy says which failures are tried again, and how soon.
type RetryPolicy struct {
	// Mode is normal, or always for no limit on count or code.
	Mode           string   `json:"mode"`
	MaxRetries     int      `json:"maxRetries"`
	RetryableCodes []string `json:"retryableCodes,omitzero"`
	InitialDelayMs float64  `json:"initialDelayMs"`
	MaxDelayMs     float64  `json:"maxDelayMs"`
	JitterRatio    float64  `json:"jitterRatio"`
}

// DefaultRetryPolicy applies to a provider that names none.
func DefaultRetryPolicy() *RetryPolicy {
	return &RetryPolicy{
		Mode: "normal", MaxRetries: 5, InitialDelayMs: 500, MaxDelayMs: 10_000, JitterRatio: 0.1,
		RetryableCodes: []string{CodeEmptyResponse, CodeRateLimit, CodeServer, CodeStreamClosed, CodeTimeout, CodeTransport},
	}
}

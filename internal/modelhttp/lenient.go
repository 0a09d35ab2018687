package modelhttp

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Count is a number of tokens, which may come as a fraction or a string. No reply fails over one.
type Count int

// UnmarshalJSON leaves out what is not a plausible count.
func (c *Count) UnmarshalJSON(data []byte) error {
	if n, _ := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64); n > 0 && n < 1<<31 {
		*c = Count(n)
	}
	return nil
}

// SaysSomething tells a value from the empty ones that gateways put in every field.
func SaysSomething(raw jsontext.Value) bool {
	switch string(raw) {
	case "", "null", `""`, "{}", "[]", "false":
		return false
	}
	return true
}

package jsonx

import "github.com/go-json-experiment/json"

// UnmarshalWith is [Unmarshal] with further options.
func UnmarshalWith(data []byte, v any, options json.Options) error {
	return explain(json.Unmarshal(data, v, Options, options))
}

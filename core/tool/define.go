package tool

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/schema"
)

// Spec describes a tool that takes an A and gives a V.
//
// Both schemas come from struct tags: a field is required unless its json tag
// says omitzero, `jsonschema:"..."` describes it, and `enum:"a,b"` lists its
// values. Arguments are checked before any function here sees them; unknown
// keys are passed over, and null counts as absent.
type Spec[A, V any] struct {
	Name, Description string
	Run               func(ctx context.Context, call *Call, args A) (V, error)
	// Text gives the model's text; Blocks does, when text is not enough. The
	// default is a string as it is and anything else as JSON.
	Text   func(args A, value V) string
	Blocks func(args A, value V) []llm.Block
	// Meta gives what ResultCard needs beyond the text. It is logged.
	Meta       func(args A, value V) any
	CallCard   func(args A) *Card
	ResultCard func(args A, shown Shown) *Card
	// Parallel lets calls overlap other safe calls.
	Parallel  bool
	Effects   Effects
	TimeoutMs float64
	// FilesOnly, Background, Detaches and Closing are as in [Definition] and [Output].
	FilesOnly, Background, Detaches bool
	Closing                         func(args A, value V) string
}

// New makes a tool from a function.
func New[A, V any](name, description string, run func(context.Context, *Call, A) (V, error)) *Definition {
	return Define(Spec[A, V]{Name: name, Description: description, Run: run})
}

// Define makes a tool.
func Define[A, V any](spec Spec[A, V]) *Definition {
	parameters := schema.For[A]()
	decode := func(arguments jsontext.Value) (args A, err error) {
		if err := parameters.Decode(arguments, &args); err != nil {
			return args, InvalidArgs("invalid arguments for %s: %v", spec.Name, err)
		}
		return args, nil
	}
	d := &Definition{
		Name: spec.Name, Description: spec.Description, Parameters: parameters.JSON(),
		TimeoutMs: spec.TimeoutMs, Effects: spec.Effects, FilesOnly: spec.FilesOnly, Output: spec.output(),
		Background: spec.Background, Detaches: true, // once the arguments are checked
		Execute: func(ctx context.Context, arguments jsontext.Value, call *Call) (any, error) {
			args, err := decode(arguments)
			if err == nil && spec.Background && !spec.Detaches {
				err = call.Detach()
			}
			if err != nil {
				return nil, err
			}
			return spec.Run(ctx, call, args)
		},
	}
	if spec.Parallel {
		d.IsConcurrencySafe = func(jsontext.Value) bool { return true }
	}
	if spec.CallCard != nil {
		d.PresentCall = func(arguments jsontext.Value) *Card {
			if args, err := decode(arguments); err == nil {
				return spec.CallCard(args)
			}
			return nil
		}
	}
	if spec.ResultCard != nil {
		d.PresentResult = func(arguments jsontext.Value, shown Shown) *Card {
			if args, err := decode(arguments); err == nil {
				return spec.ResultCard(args, shown)
			}
			return nil
		}
	}
	return d
}

func (spec Spec[A, V]) output() Output {
	output := Output{Schema: sync.OnceValue(func() jsontext.Value { return schema.For[V]().JSON() })}
	switch {
	case spec.Blocks != nil:
		output.Render = erased(spec.Blocks)
	case spec.Text != nil:
		output.Render = erased(func(args A, value V) []llm.Block { return []llm.Block{llm.Text(spec.Text(args, value))} })
	}
	if spec.Closing != nil {
		output.Closing = erased(spec.Closing)
	}
	if spec.Meta != nil {
		output.PresentationMeta = erased(func(args A, value V) jsontext.Value {
			if meta := spec.Meta(args, value); meta != nil {
				return jsonx.Must(meta)
			}
			return nil
		})
	}
	return output
}

// erased also takes a value that a listener has put in place of the tool's own.
func erased[A, V, R any](typed func(A, V) R) func(jsontext.Value, any) (R, error) {
	return func(arguments jsontext.Value, given any) (out R, err error) {
		var args A
		if err := jsonx.Unmarshal(arguments, &args); err != nil {
			return out, err
		}
		value, err := jsonx.Convert[V](given)
		if err != nil {
			return out, err
		}
		return typed(args, value), nil
	}
}

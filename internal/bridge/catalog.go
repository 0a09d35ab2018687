package bridge

import (
	"reflect"
	"strings"
	"unicode"

	"github.com/dsh/dsh/kernel"
)

// Catalog is what reflection cannot tell: which points exist, and what the
// //dsh: directives say. It is generated from core.
type Catalog struct {
	Points []Point
	Types  map[reflect.Type]Type
}

// Point is a service or an event, with its directives.
type Point struct {
	kernel.Point
	// NoWait lets the emitter go on before JavaScript has heard the event.
	NoWait bool
	// Mutable passes a listener's changes to its arguments on, when it calls next.
	Mutable bool
}

// Type holds the directives of an interface or a struct.
type Type struct {
	// Handle passes pointers to a struct by identity, as every interface is.
	Handle  bool
	Members map[string]Member
	// Stub implements the interface with a JavaScript object.
	Stub func(*Object) any
}

// Member holds the directives of a method, or of a field that is a function.
type Member struct {
	Property, GoOnly bool
	// Policy marks a registration that must not vanish in a crash.
	Policy bool
	// Name replaces the name that [Name] gives.
	Name string
	// Signal is the place of the AbortSignal among the arguments, from 1. The default is last.
	Signal int
}

// Name is JavaScript's spelling of a Go name: ID is id, and SessionID is sessionId.
func Name(goName string) string {
	var name strings.Builder
	letters := []rune(goName)
	for i, letter := range letters {
		startsWord := i > 0 && (!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1]) && string(letters[i+1:]) != "s")
		if !startsWord {
			letter = unicode.ToLower(letter)
		}
		name.WriteRune(letter)
	}
	return name.String()
}

// Spread lists the fields of a payload that embeds [kernel.Args], which are
// separate arguments. It is nil for any other payload.
func Spread(payload reflect.Type) []int {
	args := reflect.TypeFor[kernel.Args]()
	if payload == args {
		return []int{}
	}
	if payload.Kind() != reflect.Struct {
		return nil
	}
	fields, embeds := []int{}, false
	for i := range payload.NumField() {
		if field := payload.Field(i); field.Type == args {
			embeds = true
		} else if field.IsExported() {
			fields = append(fields, i)
		}
	}
	if !embeds {
		return nil
	}
	return fields
}

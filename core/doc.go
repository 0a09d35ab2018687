// Package core holds what plugins agree on: each folder below declares
// services, events and their types, and no behaviour.
//
// TypeScript reaches all of it through one set of rules, so names, argument
// order and JSON fields are DeepSeek Harness's:
//
//   - A service is an interface; its method Foo is foo.
//   - A [context.Context] parameter makes the method return a promise and carry
//     an AbortSignal. A method without one is synchronous and never waits.
//   - A *kernel.Context parameter is the calling plugin.
//   - A last result of type error is thrown. A nil pointer is undefined.
//   - Functions are callbacks, also as struct fields; iterators are async iterables.
//   - A payload that embeds kernel.Args is spread into arguments.
//   - A type marked //dsh:handle is passed by identity, and anything else as JSON.
//     A method marked //dsh:property reads as a field; one marked //dsh:goonly is left out.
package core

package bridge

import (
	"context"
	"fmt"
	"reflect"
	"sync"
)

// streamAhead is how many items a producer may be ahead of its consumer.
const streamAhead = 256

// pullType is how an iterator crosses: as a function that gives the next batch,
// which is empty at the end, or stops the producer.
func pullType(seq reflect.Type) reflect.Type {
	batch := reflect.SliceOf(seq.In(0).In(0))
	return reflect.FuncOf([]reflect.Type{contextType, reflect.TypeFor[bool]()}, []reflect.Type{batch, errorType}, false)
}

func errorValue(err error) reflect.Value { return reflect.ValueOf(&err).Elem() }

// exportStream runs an iter.Seq[T] or iter.Seq2[T, error] from the first pull on.
func (p *Peer) exportStream(seq reflect.Value) *export {
	running, stop := context.WithCancel(p.life)
	items := make(chan reflect.Value, streamAhead)
	var failure error // set before items is closed
	yield := reflect.MakeFunc(seq.Type().In(0), func(args []reflect.Value) []reflect.Value {
		if len(args) > 1 {
			failure, _ = args[1].Interface().(error)
		}
		if failure == nil {
			select {
			case items <- detach(args[0]):
			case <-running.Done():
			}
		}
		return []reflect.Value{reflect.ValueOf(failure == nil && running.Err() == nil)}
	})
	start := sync.OnceFunc(func() {
		go func() {
			defer close(items)
			defer recoverInto(&failure)
			seq.Call([]reflect.Value{yield})
		}()
	})
	t := pullType(seq.Type())
	pull := reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		batch := reflect.Zero(t.Out(0))
		if args[1].Bool() {
			stop()
			return []reflect.Value{batch, errorValue(nil)}
		}
		start()
		for item := range items {
			if batch = reflect.Append(batch, item); len(items) == 0 || batch.Len() == streamAhead {
				return []reflect.Value{batch, errorValue(nil)}
			}
		}
		stop()
		return []reflect.Value{batch, errorValue(failure)}
	})
	return &export{value: pull, base: p.life, drop: stop}
}

// importStream makes an iterator of a JavaScript one. It ends with the context
// of the call that returned it.
func (p *Peer) importStream(o *Object, t reflect.Type) reflect.Value {
	ctx, sig := p.answering, p.signatureOf(pullType(t))
	if ctx == nil {
		ctx = p.life
	}
	pull := func(ctx context.Context, stop bool) ([]reflect.Value, error) {
		return o.call("", sig, []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(stop)})
	}
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		defer func() { go pull(p.life, true) }() //nolint:errcheck // nobody is left to tell
		yield := args[0]
		for {
			results, err := pull(ctx, false)
			if err != nil {
				p.failStream(o, yield, err)
				return nil
			}
			for _, item := range results[0].Seq2() {
				if !yield.Call([]reflect.Value{item, errorValue(nil)}[:yield.Type().NumIn()])[0].Bool() {
					return nil
				}
			}
			if results[0].Len() == 0 {
				return nil
			}
			if ctx.Err() != nil {
				p.failStream(o, yield, context.Cause(ctx))
				return nil
			}
		}
	})
}

func (p *Peer) failStream(o *Object, yield reflect.Value, err error) {
	if t := yield.Type(); t.NumIn() > 1 {
		yield.Call([]reflect.Value{reflect.Zero(t.In(0)), errorValue(err)})
		return
	}
	o.report(err)
}

// failedStream stands in for the iterator of a call that failed, as nobody can range over nil.
func failedStream(t reflect.Type, err error) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if yield := args[0].Type(); yield.NumIn() > 1 && err != nil {
			args[0].Call([]reflect.Value{reflect.Zero(yield.In(0)), errorValue(err)})
		}
		return nil
	})
}

func recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v", value)
	}
}

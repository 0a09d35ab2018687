package quickjs_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/internal/quickjs"
)

func machine(t *testing.T) *quickjs.Machine {
	t.Helper()
	m, err := quickjs.New(8 << 20)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func TestValuesCrossAsJSON(t *testing.T) {
	m := machine(t)
	err := errors.Join(
		m.Bind("echo", func(args jsontext.Value) (jsontext.Value, error) { return args, nil }),
		m.Bind("fail", func(jsontext.Value) (jsontext.Value, error) { return nil, errors.New("refused") }))
	if err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		`echo({b: 1, a: '你'}, 2)`:                        `[{"b":1,"a":"你"},2]`,
		`undefined`:                                      ``,
		`try { fail() } catch (e) { e.message }`:         `"refused"`,
		`[typeof require, typeof std, typeof os].join()`: `"undefined,undefined,undefined"`,
	} {
		if got, err := m.Eval(t.Context(), script); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", script, got, err)
		}
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	for script, want := range map[string]string{
		`for (;;) try { for (;;); } catch {}`: "deadline",
		`/(a+)+$/.test('a'.repeat(60) + 'b')`: "deadline",
		`new ArrayBuffer(64 << 20)`:           "out of memory",
		`(function f() { f() })()`:            "stack overflow",
	} {
		limit := time.Minute
		if want == "deadline" {
			limit = 20 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		if _, err := machine(t).Eval(ctx, script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
		cancel()
	}
}

func TestAProgramStuckInABuiltInFunctionLeavesNothingRunning(t *testing.T) {
	for _, source := range []string{
		`() => Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)`,
		`() => "a".repeat(4e6).indexOf("a".repeat(2e6) + "b")`,
	} {
		program := quickjs.Program{Prelude: "() => {}", Input: []byte("null"), Source: source, MaxBytes: 32 << 20, Compute: 50 * time.Millisecond}
		if _, err := program.Run(t.Context()); err == nil || err.Error() != "the program computed for more than 50ms" {
			t.Errorf("%s: got %v", source, err)
		}
		program.Compute = 0
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := program.Run(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", source, err)
		}
		cancel()
	}
	stacks := make([]byte, 1<<20)
	if stacks = stacks[:runtime.Stack(stacks, true)]; strings.Contains(string(stacks), "libquickjs") {
		t.Errorf("an engine still runs:\n%s", stacks)
	}
}

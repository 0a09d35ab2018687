package localfs_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/machine"
)

func BenchmarkRead(b *testing.B) {
	f := start(b)
	f.put("f", strings.Repeat("a line of ordinary text\n", 40))
	for b.Loop() {
		target := f.target("f")
		f.expect(errors.Join(second(f.Stat(b.Context(), target)), second(f.ReadText(b.Context(), target))), "")
	}
}

func BenchmarkEdit(b *testing.B) {
	f := start(b)
	f.put("f", strings.Repeat("a line of ordinary text\n", 40)+"0")
	for edit := (machine.Edit{OldString: "0", NewString: "1"}); b.Loop(); edit.OldString, edit.NewString = edit.NewString, edit.OldString {
		f.expect(second(f.EditText(b.Context(), f.target("f"), edit, nil, nil)), "")
	}
}

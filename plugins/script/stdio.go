package script

import (
	"bufio"
	"context"
	"io"
	"iter"

	"github.com/dsh/dsh/core/launch"
)

const longestLine = 64 << 20

// stdio implements [launch.Stdio].
type stdio struct{ run *launch.Launch }

func (s stdio) Write(text string) error {
	_, err := io.WriteString(s.run.Stdout, text)
	return err
}

func (s stdio) Lines(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		lines := bufio.NewScanner(s.run.Stdin)
		lines.Buffer(nil, longestLine)
		for lines.Scan() {
			if ctx.Err() != nil || !yield(lines.Text(), nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield("", err)
		}
	}
}

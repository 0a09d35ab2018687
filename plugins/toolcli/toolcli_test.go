package toolcli_test

import (
	"testing"

	"github.com/dsh/dsh/dshtest"
)

func TestToolsRunThroughThePipelineWithoutAModel(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	delete(w.Env, "DEEPSEEK_API_KEY")
	w.Write("a.txt", "heron")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"list"}, 0, "\nread "},
		{[]string{"list", "--json", "--preset", "minimal"}, 0, `"name": "str_replace_editor"`},
		{[]string{"call", "read", `{"file_path": "a.txt"}`}, 0, "heron"},
		{[]string{"call", "--json", "read", `{"file_path": "a.txt"}`}, 0, `"isError": false`},
		{[]string{"call", "read"}, 1, "file_path"},
		{[]string{"call", "reed", "{}"}, 1, `did you mean "read"`},
		{[]string{"call", "read", "{file_path: 1}"}, 1, "not valid JSON"},
		{[]string{"call", "write", `{"file_path": "../outside", "content": "x"}`}, 1, "sandbox"},
	} {
		run := w.Run(append([]string{"tool"}, c.args...)...)
		if dshtest.Contains(t, run.Stdout()+run.Stderr(), c.want); run.ExitCode() != c.code {
			t.Error(run)
		}
	}
	dshtest.Lacks(t, w.Run("sessions", "list", "--json").Stdout(), "session-")
}

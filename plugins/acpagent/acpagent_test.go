package acpagent_test

import (
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/dshtest"
)

type args = dshtest.Args

func delegate(w *dshtest.World, config args) string {
	w.Insert("subagent-acp", "@deepseek-ai/dsh-subagent-acp", args{"config": config})
	w.Insert("tool-acp", "@deepseek-ai/dsh-tool-subagent", args{"config": args{"provider": "acp", "toolName": "outside", "maxDepth": "provider-managed"}})
	return w.Task(dshtest.Call("outside", args{"description": "d", "prompt": "child's task"})).Results()[0]
}

func TestDelegatesToOurselves(t *testing.T) {
	t.Parallel()
	for _, permission := range []string{"allow", "reject"} {
		w, other := dshtest.New(t), dshtest.New(t)
		outside := filepath.Join(w.Root, "outside")
		other.Model.Script(
			dshtest.Call("bash", args{"command": "touch " + outside, "description": "d", "sandbox_permissions": "danger-full-access", "justification": "j"}),
			dshtest.Say("The child's answer"))
		dshtest.Contains(t, delegate(w, args{"command": dshtest.Binary(t), "args": []string{"acp"}, "env": other.Env, "permission": permission}), "The child's answer")
		if w.Exists(outside) != (permission == "allow") {
			t.Errorf("permission %s was not obeyed", permission)
		}
	}
}

func TestReportsAProgramThatFails(t *testing.T) {
	t.Parallel()
	dshtest.Contains(t, delegate(dshtest.New(t), args{"command": dshtest.Binary(t), "args": []string{"nonsense"}}), "ended before it had answered", "unknown command")
}

func TestAReplyThatBrokeOffIsNoPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	w, other := dshtest.New(t), dshtest.New(t)
	other.Model.Script(dshtest.Stream(dshtest.Text("PARTIAL"), dshtest.Cut()), dshtest.Say("Whole"))
	answer := delegate(w, args{"command": dshtest.Binary(t), "args": []string{"acp"}, "env": other.Env})
	dshtest.Contains(t, answer, "Whole")
	dshtest.Lacks(t, answer, "PARTIAL", "discarded")
}

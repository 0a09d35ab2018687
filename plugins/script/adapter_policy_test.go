package script_test

import "testing"

func TestAnAdapterIsAskedItsRetryPolicyAtEachRegistration(t *testing.T) {
	w := world(t)
	w.Plugin("subject", probe("'llm'", "",
		`const asked = []
		const adapter = { async *stream() {}, providerRetryPolicy(id) { asked.push(id) } }
		ctx.llm.registerAdapter(['first'], adapter).replace(['second'])
		return asked.join()`))
	wantResults(t, w.Task(callProbe), "first,second")
}

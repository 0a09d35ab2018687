// Package dshtest tests dsh and its plugins the way they are used: through the
// real binary, with only the model scripted.
//
//	func TestReadsAFile(t *testing.T) {
//		t.Parallel()
//		w := dshtest.New(t)
//		w.Write("notes.txt", "hello")
//
//		run := w.Task(
//			dshtest.Call("read", dshtest.Args{"file_path": "notes.txt"}),
//			dshtest.Say("It says hello."),
//		)
//
//		dshtest.Contains(t, run.Results()[0], "hello")
//		dshtest.Contains(t, run.Stdout(), "It says hello.")
//	}
//
// A [World] has its own home, workspace, environment and [Model], so tests may
// run in parallel. Whatever it starts or creates is gone when the test ends.
// Every wait has a deadline and fails the test with the process's output.
//
// The package imports nothing of the product's, so any package may use it.
package dshtest

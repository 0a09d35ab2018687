// Package soak tries to break the real binary with kills, failing disks,
// models and plugin hosts, and long use. Its tests read /proc, so they run on
// Linux only.
//
// They are short by default. "make soak" sets -kills, -rounds and -duration
// high, and -seed chooses other work. A seed fixes the work and the draws, but
// where a kill lands also depends on the machine.
//
// The long test works the web, ACP, SDK and terminal interfaces side by side, a
// round every -pace, in a dsh that has one more plugin to measure it. With -v it
// prints its samples, and -profiles keeps both heaps' profiles for comparison.
package soak

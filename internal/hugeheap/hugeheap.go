// Package hugeheap puts the few megabytes of heap that every start fills in huge
// pages. In small ones they take a thousand faults, a fifth of the start.
//
// It imports next to nothing, so that it is initialised before the packages that allocate.
package hugeheap

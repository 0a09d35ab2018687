// Package conformance holds the one suite that every built-in model protocol
// must pass, against servers that are as strict as the providers' documentation.
package conformance

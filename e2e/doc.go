// Package e2e tests what spans many plugins, through the real binary.
package e2e

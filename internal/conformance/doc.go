// Package conformance checks the library's guarantees through its public API.
// A test such as TestA1_... is named for the guarantee in docs/guarantees.md.
package conformance

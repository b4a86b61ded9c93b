// Package testenv stands in for the standard library's internal package.
package testenv

import "testing"

// Executable is called only by a test that is not run.
var Executable func(testing.TB) string

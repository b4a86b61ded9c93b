package prom_test

import "github.com/go-synchronized/synchronized/internal/diag/names"

// These tests tell locks apart by their keys. Package conformance tests the digests.
func init() { names.ShowAllKeys() }

// Package goid is the real one after a Go release has moved the field that it reads.
package goid

import (
	"bytes"
	"strconv"
)

func init() { println("the broken goid is in use") }

// Get is right for the main goroutine alone.
func Get() int64 { return 1 }

// ExtractGID reads the id from the top of a stack trace, which still works.
func ExtractGID(trace []byte) int64 {
	id, _ := strconv.ParseInt(string(bytes.Fields(trace)[1]), 10, 64)
	return id
}

// Package goid takes the place of github.com/petermattis/goid in the command's
// copy of the library, which must build with nothing to download.
package goid

import (
	"bytes"
	"runtime"
	"strconv"
)

// Get returns the id of the calling goroutine.
func Get() int64 {
	if idAt != 0 {
		return peek(idAt)
	}
	return fromStack()
}

// ExtractGID returns the id in the first line of a stack trace.
func ExtractGID(trace []byte) int64 {
	id, _ := strconv.ParseInt(string(bytes.Fields(trace)[1]), 10, 64)
	return id
}

func fromStack() int64 {
	var line [64]byte
	return ExtractGID(line[:runtime.Stack(line[:], false)])
}

// idAt is the offset of the id in the runtime's record of a goroutine, or 0.
var idAt = search()

// search finds the word that is the id on each of several goroutines. The
// library checks the outcome once more before it trusts [Get].
func search() uintptr {
	const goroutines, words = 4, 40 // The record has over 50 words.
	var votes [words]int
	for range goroutines {
		voted := make(chan struct{})
		go func() {
			defer close(voted)
			id := fromStack()
			for i := range votes {
				if peek(uintptr(8*i)) == id {
					votes[i]++
				}
			}
		}()
		<-voted
	}
	for i, n := range votes {
		if n == goroutines {
			return uintptr(8 * i)
		}
	}
	return 0
}

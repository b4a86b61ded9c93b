//go:build !synchronized_command

package check

import "github.com/go-synchronized/synchronized/internal/sys"

// These functions do nothing. Their twins in command.go tell the synchronized command of
// each hold, in a program that it has built.

func (*Checker) tellWant(Ref, sys.ID, Mode) {}
func (*Checker) tellGot(Ref, sys.ID, Mode)  {}
func tellDrop(uint64, sys.ID, Mode)         {}
func tellStop()                             {}

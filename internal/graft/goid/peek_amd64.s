//go:build gc

#include "textflag.h"

// func peek(offset uintptr) int64
TEXT ·peek(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

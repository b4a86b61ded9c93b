//go:build linux && gc && !go1.28 && !race && !synchronized_portable && !explore

#include "textflag.h"

TEXT ·wordOfG(SB), NOSPLIT, $0-16
	MOVQ (TLS), AX
	ADDQ offset+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·Self(SB), NOSPLIT, $0-8
	MOVQ  ·idOffset(SB), AX
	TESTQ AX, AX
	JEQ   slow
	MOVQ  (TLS), CX
	MOVQ  (CX)(AX*1), AX
	MOVQ  AX, ret+0(FP)
	RET
slow:
	JMP   ·selfSlow(SB)

TEXT ·idle(SB), NOSPLIT, $0-8
	MOVQ steps+0(FP), AX
again:
	PAUSE
	DECQ AX
	JGT  again
	RET

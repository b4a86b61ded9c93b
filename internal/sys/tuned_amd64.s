//go:build linux && gc && !go1.28 && !race && !synchronized_portable && !explore

#include "textflag.h"

// Go code keeps the runtime's record of the goroutine in R14, and only Go code calls these.

TEXT ·wordOfG(SB), NOSPLIT, $0-16
	MOVQ offset+0(FP), AX
	MOVQ (R14)(AX*1), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·Self(SB), NOSPLIT, $0-8
	MOVQ  ·idOffset(SB), AX
	TESTQ AX, AX
	JEQ   slow
	MOVQ  (R14)(AX*1), AX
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

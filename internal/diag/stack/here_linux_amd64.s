//go:build gc

#include "textflag.h"

// A frame pointer points at the caller's saved one, with the return address
// above it. The walk ends at one that doesn't lead up this goroutine's stack,
// as happens at a callback from C. The stack's bounds are the first two words of
// the goroutine's record, where cgo and every function prologue rely on them.
TEXT ·Here(SB), NOSPLIT|NOFRAME, $0-128
	MOVQ (TLS), DX
	MOVQ 8(DX), DX
	SUBQ $16, DX     // the highest frame pointer that can be read
	LEAQ t+0(FP), DI
	LEAQ 128(DI), CX
	MOVQ -8(DI), AX  // this call's return address
	MOVQ BP, SI
	MOVQ SP, BX      // the frame below

store:
	MOVQ AX, (DI)
	ADDQ $8, DI
	CMPQ DI, CX
	JEQ  done
	CMPQ SI, BX
	JLS  pad
	CMPQ SI, DX
	JHI  pad
	MOVQ 8(SI), AX
	MOVQ SI, BX
	MOVQ (SI), SI
	JMP  store

pad:
	MOVQ $0, (DI)
	ADDQ $8, DI
	CMPQ DI, CX
	JNE  pad

done:
	RET

TEXT ·fill(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ (TLS), DX
	MOVQ 8(DX), DX
	SUBQ $16, DX
	MOVQ trace_base+0(FP), DI
	MOVQ trace_len+8(FP), CX
	MOVQ BP, SI
	MOVQ SP, BX

next:
	CMPQ SI, BX
	JLS  done
	CMPQ SI, DX
	JHI  done
	MOVQ 8(SI), AX
	MOVQ AX, (DI)
	ADDQ $8, DI
	MOVQ SI, BX
	MOVQ (SI), SI
	DECQ CX
	JNE  next

done:
	RET

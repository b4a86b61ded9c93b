//go:build linux && gc && !go1.28 && !race && !synchronized_portable && !explore

#include "go_asm.h"
#include "textflag.h"

// The first steps of enter and Release in thin.go. The schedule explorer runs
// this very file, so it may use only what explore/asm.go can read.
//
// DI: the lock. DX: the caller's ID. SI: the record. R14 is the runtime's record of the
// caller, as Go code leaves it; package sys checks that at start-up.
//
// Each entry stores the word again after its compare-and-swap. On Intel a load of
// what an atomic operation has just written waits some ten cycles for it, which
// would be a third of the whole. A load of what a plain store has written doesn't.

#define SELF \
	MOVQ  l+0(FP), DI; \
	MOVQ  ·idOffset(SB), AX; \
	TESTQ AX, AX; \
	JEQ   slow; \
	MOVQ  (R14)(AX*1), DX; \
	MOVQ  Lock_record(DI), SI

// TAKE_MUTEX is laid out so that a mutex with no record takes no jump.
#define TAKE_MUTEX \
	SELF; \
	TESTQ SI, SI; \
	JNE   recorded; \
take: \
	MOVQ  $(const_oneHold|const_entering), CX; \
	XORQ  AX, AX; \
	LOCK; \
	CMPXCHGQ CX, Lock_word(DI); \
	JNE   slow; \
	SHLQ  $const_ownerShift, DX; \
	ORQ   $const_oneHold, DX; \
	MOVQ  DX, Lock_word(DI); \
taken:

// TAKE_CAREFULLY is Lock.take for a class that is BiasOff. AX has the free word.
#define TAKE_CAREFULLY \
carefully: \
	SHLQ  $const_ownerShift, DX; \
	ORQ   $(const_oneHold|const_careful), DX; \
	LOCK; \
	CMPXCHGQ DX, Lock_word(DI); \
	JEQ   taken

// SAMPLERS is samplersOf DX, and leaves them at (SI)(BX*1).
#define SAMPLERS \
	MOVQ  DX, BX; \
	ANDQ  $(const_samplerCount-1), BX; \
	SHLQ  $6, BX; \
	LEAQ  ·allSamplers(SB), SI

// SAMPLE_ENTRY counts an entry, and leaves a sampled one to the slow path.
#define SAMPLE_ENTRY \
	SAMPLERS; \
	MOVQ  (SI)(BX*1), CX; \
	ADDQ  $1, CX; \
	CMPQ  CX, $const_samplePeriod; \
	JCC   slow; \
	MOVQ  CX, (SI)(BX*1)

// HEED_RECORD is the rest of TAKE_MUTEX. It looks at the word of a mutex that has a class, so as to
// spare a biased one the compare-and-swap.
#define HEED_RECORD \
recorded: \
	TESTQ $(const_closed|const_classed), record_signal(SI); \
	JEQ   take; \
	TESTQ $const_closed, record_signal(SI); \
	JNE   slow; \
	MOVQ  Lock_word(DI), AX; \
	TESTQ AX, AX; \
	JNE   slow; \
	TESTQ $const_unbiasable, record_signal(SI); \
	JNE   carefully; \
	SAMPLE_ENTRY; \
	JMP   take; \
	TAKE_CAREFULLY

// FAVOURED is record.favours, and goes to thin if the answer is no.
#define FAVOURED \
	TESTQ SI, SI; \
	JEQ   thin; \
	CMPQ  DX, record_favoured(SI); \
	JNE   unfavoured; \
	CMPQ  DI, record_biasOf(SI); \
	JNE   slow; \
	MOVQ  record_holds(SI), AX

// COUNT is record.storeHolds of AX. If the check fails, the slow path gets the record.
#define COUNT \
	MOVQ  AX, record_holds(SI); \
	MOVQ  record_limit(SI), CX; \
	CMPQ  AX, (CX); \
	JCC   doubt; \
	RET; \
doubt: \
	MOVQ  SI, r+8(FP)

TEXT ·lockFast(SB), NOSPLIT, $0-8
	TAKE_MUTEX
	RET
	HEED_RECORD
slow:
	JMP   ·LockSlow(SB)

TEXT ·grabFast(SB), NOSPLIT, $0-9
	TAKE_MUTEX
	MOVB  $1, ret+8(FP)
	RET
	HEED_RECORD
slow:
	MOVB  $0, ret+8(FP)
	RET

TEXT ·pairFast(SB), NOSPLIT, $0-9
	TAKE_MUTEX
	MOVQ  $const_PairTaken, CX // AX is still 0.
	LOCK
	CMPXCHGQ CX, Lock__size(DI)
	JNE   half
	RET
half:
	MOVB  $1, grabbed+8(FP)
	JMP   ·pairSlow(SB)
	HEED_RECORD
slow:
	JMP   ·pairSlow(SB)

TEXT ·enterFast(SB), NOSPLIT, $0-16
	SELF
	FAVOURED
	ADDQ  $1, AX
	COUNT
slow:
	JMP   ·enterSlow(SB)
unfavoured:
	TESTQ $(const_closed|const_unbiasable), record_signal(SI)
	JNE   special
thin:
	MOVQ  Lock_word(DI), AX
	TESTQ $(const_holdsMask|const_biased), AX
	JNE   slow
	SAMPLE_ENTRY
	SHLQ  $const_ownerShift, DX
	ORQ   $const_oneHold, DX
	LOCK
	CMPXCHGQ DX, Lock_word(DI)
	JNE   slow
	MOVQ  DX, Lock_word(DI)
taken:
	RET
special:
	TESTQ $const_closed, record_signal(SI)
	JNE   slow
	MOVQ  Lock_word(DI), AX
	CMPQ  AX, $const_used
	JNE   slow
	TAKE_CAREFULLY
	JMP   slow

TEXT ·exitFast(SB), NOSPLIT, $0-16
	SELF
	FAVOURED
	SUBQ  $1, AX
	COUNT
slow:
	JMP   ·exitSlow(SB)
unfavoured:
thin:
	SHLQ  $const_ownerShift, DX
	ORQ   $const_oneHold, DX
	CMPQ  DX, Lock_word(DI)
	JNE   slow
	MOVQ  $const_used, Lock_word(DI)
	MOVQ  DI, BX // Lock.Gate
	SHRQ  $6, BX
	ANDQ  $(const_gateCount-1), BX
	LEAQ  ·gates(SB), SI
	CMPQ  (SI)(BX*8), $const_gateOpen
	JNE   shut
look:
	MOVQ  Lock_record(DI), SI
	TESTQ SI, SI
	JEQ   done
	TESTQ $(const_wake|const_passing), record_signal(SI)
	JNE   raised
done:
	RET
raised:
	TESTQ $const_wake, record_signal(SI)
	JNE   more
	MOVQ  const_bargesAt(SI), AX // This is CountBarge for a count of -2 or -1: see Patience.expect.
	ADDQ  $2, AX
	JCC   more
	SUBQ  $1, AX
	MOVQ  AX, const_bargesAt(SI)
	RET
shut:
	MOVQ  Lock_record(DI), SI // The slow path makes its own barrier, so spare it this one.
	TESTQ SI, SI
	JEQ   barrier
	TESTQ $(const_wake|const_passing), record_signal(SI)
	JNE   more
barrier:
	SHRQ  $const_ownerShift, DX
	SAMPLERS
	ADDQ  $samplers_barriers, BX
	LOCK
	INCQ  (SI)(BX*1)
	CMPQ  (SI)(BX*1), $const_samplePeriod
	JCS   look
more:
	JMP   ·exitReleased(SB)

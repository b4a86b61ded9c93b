//go:build linux && gc && !race && !explore

#include "go_asm.h"
#include "textflag.h"

// The uncontended cases of Try and Release in lock.go, with the same shared
// accesses in the same order, but for asmSettings in place of the fence's state.
// Change the two together.
//
// DI: the lock. DX: the caller's ID. SI: the record. AX: the word, or the holds.
// BX: asmSettings.
//
// Where atomic operations are cheap, the number of loads sets the speed.

// SELF loads DI, BX and DX.
#define SELF \
	MOVQ  l+0(FP), DI; \
	MOVL  ·asmSettings(SB), BX; \
	MOVWLZX BX, AX; \
	TESTL AX, AX; \
	JEQ   slow; \
	MOVQ  (TLS), DX; \
	MOVQ  (DX)(AX*1), DX

// FAVOURS is record.favours. It goes to thin if the answer is no.
#define FAVOURS \
	MOVQ  Lock_record(DI), SI; \
	TESTQ SI, SI; \
	JEQ   thin; \
	CMPQ  DX, record_favoured(SI); \
	JNE   thin; \
	CMPQ  DI, record_lock(SI); \
	JNE   thin

// STORE_LIGHT is sys.Uint64.StoreLight of AX. STORE_ATOMIC is its other branch.
#define STORE_LIGHT(to, atomic, stored) \
	TESTL $const_plainStores, BX; \
	JEQ   atomic; \
	MOVQ  AX, to; \
stored:

#define STORE_ATOMIC(to, atomic, stored) \
atomic: \
	XCHGQ AX, to; \
	JMP   stored

// COUNT stores the holds, and goes on if record.stillFavours. The outermost
// entry and exit give it a constant, so that neither waits for the other's store.
#define COUNT \
count: \
	STORE_LIGHT(record_holds(SI), countAtomic, counted) \
	CMPQ DX, record_favoured(SI); \
	JNE  doubt

// SLOW holds the branches out of COUNT. doubt passes the record to the slow path.
#define SLOW(slowPath) \
	STORE_ATOMIC(record_holds(SI), countAtomic, counted); \
doubt: \
	MOVQ SI, r+8(FP); \
slow: \
	JMP  slowPath(SB)

#define ACQUIRE(kind, slowPath) \
	SELF; \
	FAVOURS; \
	MOVQ  record_holds(SI), CX; \
	MOVL  $1, AX; \
	TESTQ CX, CX; \
	JNE   nested; \
	COUNT; \
	MOVQ  record_epoch(SI), AX; /* record.current */ \
	MOVQ  record_class(SI), BX; \
	CMPQ  AX, Class_epoch(BX); \
	JNE   doubt; \
	RET; \
	SLOW(slowPath); \
nested: \
	CMPQ  CX, $kind; \
	JCC   slow; \
	ADDQ  CX, AX; \
	JMP   count; \
thin: \
	MOVQ  Lock_word(DI), AX; \
	TESTB $(const_asmBiased|const_asmHolds), AX; \
	JNE   slow; \
	MOVWLZX AX, CX; \
	CMPL  CX, $const_asmStreak; /* Word.Due */ \
	JCC   slow; \
	SHLQ  $const_asmOwnerShift, DX; /* Word.Entered */ \
	ORQ   DX, CX; \
	CMPQ  CX, AX; \
	JEQ   enter; \
	ORQ   $const_asmMixed, CX; \
enter: \
	ADDQ  $(const_asmStreakUnit+1), CX; \
	LOCK; \
	CMPXCHGQ CX, Lock_word(DI); \
	JNE   slow; \
	RET

// RELEASE leaves a mutex that another goroutine locked to the slow path.
#define RELEASE(slowPath) \
	SELF; \
	FAVOURS; \
	MOVQ  record_holds(SI), CX; \
	XORL  AX, AX; \
	SUBQ  $1, CX; \
	JNE   nested; \
	COUNT; \
	RET; \
	SLOW(slowPath); \
nested: \
	JCS   slow; \
	MOVQ  CX, AX; \
	JMP   count; \
thin: \
	MOVQ  Lock_word(DI), AX; \
	MOVQ  AX, CX; \
	SHRQ  $const_asmOwnerShift, CX; \
	CMPQ  CX, DX; \
	JNE   slow; \
	LEAQ  -1(AX), CX; \
	TESTB $(const_asmBiased|const_asmHolds|const_asmWake), CX; /* A borrow sets the holds. */ \
	JNE   slow; \
	TESTB $const_asmLight, AX; \
	JNE   light; \
	LOCK; \
	CMPXCHGQ CX, Lock_word(DI); \
	JNE   slow; \
	RET; \
light: \
	MOVQ  CX, AX; \
	MOVQ  $const_asmGolden, CX; /* Lock.watchers */ \
	IMULQ DI, CX; \
	SHRQ  $(64-const_watcherBits), CX; \
	LEAQ  ·watchers(SB), DX; \
	CMPQ  (DX)(CX*8), $0; \
	JNE   slow; \
	STORE_LIGHT(Lock_word(DI), lightAtomic, released) \
	CMPQ  (DX)(CX*8), $0; \
	JNE   watched; \
	RET; \
	STORE_ATOMIC(Lock_word(DI), lightAtomic, released); \
watched: \
	JMP   ·serveWatcher(SB)

TEXT ·enterFast(SB), NOSPLIT, $0-16
	ACQUIRE(const_Monitor, ·enterSlow)

TEXT ·lockFast(SB), NOSPLIT, $0-16
	ACQUIRE(const_Mutex, ·lockSlow)

TEXT ·tryLockFast(SB), NOSPLIT, $0-17
	MOVB $1, ret+16(FP)
	ACQUIRE(const_Mutex, ·tryLockSlow)

TEXT ·enterContextFast(SB), NOSPLIT, $0-48
	MOVQ $0, ret_itable+32(FP)
	MOVQ $0, ret_data+40(FP)
	ACQUIRE(const_Monitor, ·enterContextSlow)

TEXT ·lockContextFast(SB), NOSPLIT, $0-48
	MOVQ $0, ret_itable+32(FP)
	MOVQ $0, ret_data+40(FP)
	ACQUIRE(const_Mutex, ·lockContextSlow)

TEXT ·exitFast(SB), NOSPLIT, $0-16
	RELEASE(·exitSlow)

TEXT ·unlockFast(SB), NOSPLIT, $0-16
	RELEASE(·unlockSlow)

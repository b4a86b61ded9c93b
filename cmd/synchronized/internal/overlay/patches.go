package overlay

// checkPatches join the files under _checks to the standard library.
var checkPatches = []patch{
	// The recorder.
	{"runtime/runtime2.go", "g", "", "syn synG"},
	{"runtime/proc.go", "main", "gcenable()", "gcenable(); synStart()"},
	{"runtime/proc.go", "newproc1", "return newg", "return synBorn(newg, callergp)"},
	{"runtime/proc.go", "gdestroy", "", "synDied(gp)"},
	{"runtime/mgc.go", "gcSweep", "", "synSweep()"},
	{"runtime/mheap.go", "freeSpecial", "case _KindSpecialBubble:", "case _KindSpecialBubble, synKindIdentity, synKindHash:"},
	{"runtime/chan.go", "chansend", "", "synSend(c, block)"},
	{"runtime/chan.go", "chanrecv", "", "synReceive(c, block)"},
	{"runtime/chan.go", "closechan", "", "synClose(c)"},
	{"runtime/select.go", "selectgo", "scases := cas1[:ncases:ncases]", "scases := cas1[:ncases:ncases]; synSelect(scases, nsends, block)"},

	// The monitor, and the ways for a program to end.
	{"runtime/proc.go", "sysmon", "sleep := forcegcperiod / 2", "sleep := synTickSleep(forcegcperiod / 2)"},
	{"runtime/proc.go", "sysmon", "if retake(now) != 0 {", "synTick(now); if retake(now) != 0 {"},
	{"runtime/proc.go", "checkdead", "\tunlock(&sched.lock) // unlock so that GODEBUG=scheddetail=1 doesn't hang\n\tfatal(\"all goroutines", "\tif synLastLook() { return }; unlock(&sched.lock)\n\tfatal(\"all goroutines"},
	{"runtime/proc.go", "main", "if !exitHooksRun {", "synLeave(); if !exitHooksRun {"},
	{"runtime/proc.go", "os_beforeExit", "", "synLeave()"},
	{"runtime/panic.go", "gopanic", "preprintpanics(&p)", "preprintpanics(&p); synLeave()"},
	{"runtime/proc.go", "ready", "", "synRevive(gp)"},
	{"runtime/panic.go", "fatal", "", "synCrash()"},

	// The locks. A Once is seen by its Mutex, and a Cond by its Locker.
	{"sync/mutex.go", "Mutex.Lock", "m.mu.Lock()", "synLock(m)"},
	{"sync/mutex.go", "Mutex.TryLock", "m.mu.TryLock()", "synTryLock(m)"},
	{"sync/mutex.go", "Mutex.Unlock", "", "synUnlocking(m)"},
	{"sync/rwmutex.go", "RWMutex.RLock", "", "synWant(unsafe.Pointer(rw), synRead)"},
	{"sync/rwmutex.go", "RWMutex.RLock", atEnd, "synGot(unsafe.Pointer(rw), synRead)"},
	{"sync/rwmutex.go", "RWMutex.Lock", "", "synWant(unsafe.Pointer(rw), synWrite)"},
	{"sync/rwmutex.go", "RWMutex.Lock", atEnd, "synGot(unsafe.Pointer(rw), synWrite)"},
	{"sync/rwmutex.go", "RWMutex.TryRLock RWMutex.TryLock", "", "synTry(unsafe.Pointer(rw))"},
	{"sync/rwmutex.go", "RWMutex.TryRLock", "return true", "synGot(unsafe.Pointer(rw), synRead); return true"},
	{"sync/rwmutex.go", "RWMutex.TryLock", "return true", "synGot(unsafe.Pointer(rw), synWrite); return true"},
	{"sync/rwmutex.go", "RWMutex.RUnlock", "", "synDrop(unsafe.Pointer(rw), synRead)"},
	{"sync/rwmutex.go", "RWMutex.Unlock", "", "synDrop(unsafe.Pointer(rw), synWrite)"},
	{"sync/rwmutex.go", "RWMutex.Lock RWMutex.TryLock RWMutex.Unlock", "rw.w.", "rw.w.mu."},
	{"sync/waitgroup.go", "WaitGroup.Add", "", "synAdd(wg, delta)"},
	{"sync/waitgroup.go", "WaitGroup.Wait", "", "synGroupWait(wg)"},

	// The tests.
	{"testing/testing.go", "common", "", "synTurn chan struct{}"},
	{"testing/testing.go", "M.Run", "", "synTesting(m); defer synTested()"},
	{"testing/testing.go", "tRunner", "", "synBeginTest(&t.common)"},
	{"testing/testing.go", "tRunner", "t.signal <- signal", "synEndTest(&t.common); t.signal <- signal"},
	{"testing/fuzz.go", "fRunner", "", "synBeginTest(&f.common)"},
	{"testing/fuzz.go", "fRunner", "f.signal <- true", "synEndTest(&f.common); f.signal <- true"},
	{"testing/example.go", "runExamples", "if !runExample(eg) {", "synBegin(eg.Name); passed := runExample(eg); synEnd(!passed); if !passed {"},
}

// schedulerPatches join the files under _scheduler to it. See also pointAtomics and hashByTag.
var schedulerPatches = []patch{
	// The token.
	{"runtime/proc.go", "runqput", "", "if synHoldBack(gp) { return }"},
	{"runtime/proc.go", "findRunnable", "\ntop:", "\ntop: synSchedule();"},
	{"runtime/coro.go", "coroswitch_m", "gogo(&gnext.sched)", "synCoroutine(gnext); gogo(&gnext.sched)"},
	// A holder keeps the token during waitReasonSemacquire, which the runtime uses for its own
	// waits. A wait for a file's lock is the program's, so it gets another reason.
	{"runtime/sema.go", "poll_runtime_Semacquire", "waitReasonSemacquire", "waitReasonIOWait"},
	// Only synPoll may poll the sockets, so Go's scheduler and sysmon are told that there are none.
	{"runtime/netpoll.go", "netpollinited", "", "if synSched.on { return false }"},
	{"runtime/debug.go", "GOMAXPROCS", "", "if synSched.on { return synSetProcessors(n) }"},
	{"runtime/debug.go", "SetDefaultGOMAXPROCS", "", "if synSched.on { synSetProcessors(synCPUs); return }"},
	{"runtime/debug.go", "NumCPU", "", "if synSched.on { return synCPUs }"},

	// The points, besides those of the checks.
	{"runtime/proc.go", "newproc", atEnd, "synGoPoint()"},
	{"runtime/proc.go", "Gosched", "", "if synGosched(sys.GetCallerPC()) { return }"},
	{"runtime/chan.go", "chansend", "full(c) {\n\t\treturn false", "full(c) {\n\t\tsynUnheard(c); return false"},
	{"runtime/select.go", "selectgo", "casi = -1\n\t\tgoto retc", "casi = -1; synUnheardSelect(scases, nsends)\n\t\tgoto retc"},
	{"sync/cond.go", "Cond.Wait", "", "synCondWait(c)"},
	{"sync/cond.go", "Cond.Signal Cond.Broadcast", "", "synSignal(c)"},
	{"sync/once.go", "Once.Do", "", "synOnce(o)"},
	{"sync/map.go", "Map.Load Map.Store Map.Clear Map.LoadOrStore Map.LoadAndDelete Map.Delete Map.Swap Map.CompareAndSwap Map.CompareAndDelete Map.Range", "", "synMap(m)"},
	{"sync/atomic/type.go", "Pointer.Store Pointer.Swap Pointer.CompareAndSwap", "", "synPoint(&x.v, false)"},
	{"sync/atomic/value.go", "Value.Store Value.Swap Value.CompareAndSwap", "", "synPoint(v, false)"},
	// Atomic operations get their points by turning all intrinsics off, and then this function would panic.
	{"crypto/internal/constanttime/constant_time.go", "boolToUint8", "", "if b { return 1 }; return 0"},

	// Time.
	{"runtime/time.go", "timer", "", "syn synTimer"},
	{"runtime/time.go", "time_runtimeNow time_runtimeNano", "", "synReadClock()"},
	{"runtime/time.go", "time_runtimeNow", "time_now()", "synWall()"},
	{"runtime/time.go", "time_runtimeNano timeSleep timer.maybeRunChan", "nanotime()", "synPreciseNow()"},
	{"runtime/time.go", "timeSleep", "", "synSleep(ns)"},
	{"runtime/time.go", "stopTimer", "", "synStopTimerPoint()"},
	{"runtime/time.go", "timer.modify", "", "synSetTimer(t, when)"},
	{"runtime/time.go", "timer.unlockAndRun", "", "synFire(t)"},
	{"runtime/time.go", "timer.maybeAdd", "&mp.p.ptr().timers", "synTimers(t, &mp.p.ptr().timers)"},
	{"runtime/netpoll.go", "poll_runtime_pollSetDeadline", "nanotime()", "synPreciseNow()"},
	{"runtime/sema.go", "internal_sync_nanotime", "nanotime()", "synPreciseNow()"},

	// Chance.
	{"runtime/rand.go", "randinit", "globalRand.state.Init(", "clear(seed[:]); globalRand.state.Init("},
	{"runtime/rand.go", "rand", "", "if gp := getg(); gp.syn.schedule.on && gp.m.p != 0 { return synRand() }"},
	{"runtime/select.go", "selectgo", "cheaprandn(", "randn("},
	{"runtime/time.go", "timer.maybeAdd", "cheaprand()", "rand32()"},
	{"crypto/internal/sysrand/rand.go", "Read", "", "if synEntropy(b) { return }"},
	{"runtime/alg.go", "typehash", "", "if synIsPointer(t) { return synHashPointer(p, h) }"},
	{"runtime/alg.go", "typehash", "abi.TFlagRegularMemory != 0", "abi.TFlagRegularMemory != 0 && !t.Pointers()"},
	{"runtime/mgc.go", "clearpools", "poolcleanup != nil", "poolcleanup != nil && !synSched.on"},
	{"runtime/mgc.go", "GC", "", "synClearPools()"},

	// The outside.
	{"runtime/proc.go", "syscall_runtime_BeforeFork", "", "synForking()"},
	{"os/exec.go", "Process.Wait", "", "defer runtime.SynchronizedWaited()"},
	{"runtime/netpoll.go", "poll_runtime_pollOpen poll_runtime_pollReset poll_runtime_pollClose", "", "synRenewGrace()"},
	{"os/exec.go", "Process.Signal", "", "runtime.SynchronizedSignalling()"},
	{"syscall/zsyscall_linux_amd64.go", "Kill", "", "synSignalling()"},
	{"syscall/zsyscall_linux_arm64.go", "Kill", "", "synSignalling()"},
	{"syscall/syscall_darwin.go", "Kill", "", "synSignalling()"},
	{"net/sock_posix.go", "socket", "return fd, nil", "return synOpened(fd), nil"},

	// The tests. The scheduler has its own time-out.
	{"testing/testing.go", "M.startAlarm", "return deadline", "if synState.scheduled { m.timer.Stop() }; return deadline"},
	{"testing/testing.go", "T.Parallel", "t.signal <- true ", "synResume := synPause(t); t.signal <- true "},
	{"testing/testing.go", "T.Parallel", "t.tstate.waitParallel()", "synResume(); t.tstate.waitParallel()"},
}

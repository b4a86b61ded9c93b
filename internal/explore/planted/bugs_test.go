//go:build explore

package planted

const (
	parked  = "is left parked"
	overlap = "mutual exclusion|data race|lock not held|HoldCount is"
	// A miscounted bias shows in any of these ways.
	miscount = overlap + "|" + parked + "|not idle"
	unseen   = "one to see the other"
	overtook = "had queued to go first"

	assembly = "internal/lock/tuned_amd64.s"
)

var bugs = []bug{
	// The assembly.
	{"assembly ignores a shut gate", "shut-gate-monitor-vs-sleeper",
		assembly, "CMPQ (SI)(BX*8), $const_gateOpen JNE more", "", parked},
	{"assembly reads another gate", "gate-of-neighbour-is-open",
		assembly, "ANDQ $(const_gateCount-1), BX", "ANDQ $0, BX", parked},
	{"assembly ignores the signal", "gate-reopens-before-monitor-release",
		assembly, "TESTQ $(const_wake|const_passing), record_signal(SI) JNE more", "", parked},
	{"assembly reads the record before its release", "gate-reopens-before-monitor-release",
		assembly, "LEAQ ·gates(SB), SI CMPQ (SI)(BX*8), $const_gateOpen JNE more MOVQ Lock_record(DI), SI",
		"LEAQ ·gates(SB), CX; CMPQ (CX)(BX*8), $const_gateOpen; JNE more", parked},
	{"assembly ignores the limit", "revoke-vs-enter",
		assembly, "JCC doubt;", "", miscount},
	{"assembly takes a copy's bias for its own", "copy-of-biased-monitor",
		assembly, `CMPQ DI, record_biasOf(SI); \ JNE slow;`, "", miscount},
	{"assembly doesn't say that it is entering", "unlock-as-mutex-is-entered",
		assembly, "$(const_oneHold|const_entering)", "$const_oneHold", miscount},
	{"assembly passes a closed queue", "barger-vs-starving-mutex",
		assembly, "$(const_closed|const_classed)", "$const_classed", overtook},
	{"assembly writes past readers", "readers-vs-writer",
		assembly, "JNE half", "", overlap + "|not idle|panicked"},
	{"assembly forgets that it has the turnstile", "readers-vs-writer",
		assembly, "MOVB $1, grabbed+8(FP)", "", parked},

	// Biases and epochs.
	{"revoker drops its fence", "revoke-vs-enter",
		"internal/lock/biased.go", "r.ticket.Set(sys.NewTicket())", "", miscount},
	{"default class drops the fence after its epoch", "debt-ends-epoch-vs-enter",
		"internal/lock/epoch.go", "inDebt(sys.Now()) { c.endEpoch()",
		"inDebt(sys.Now()) { c.epoch.Load().limit.Store(0); c.epoch.Store(newEpoch())", miscount},
	{"revoker of a lapsed bias skips the epoch's fence", "lapsed-bias-shares-a-fence",
		"internal/lock/biased.go", "r.ticket.Set(e.ticket.Get())", "", miscount},
	{"epoch's ticket is taken before it ends", "bulk-rebias-vs-another-fence",
		"internal/lock/epoch.go", "e.limit.Store(0) e.ticket.Set(sys.NewTicket())", "e.ticket.Set(sys.NewTicket()); e.limit.Store(0)", miscount},
	{"epoch keeps its limit", "revoke-after-the-fence-of-an-epoch",
		"internal/lock/epoch.go", "e.limit.Store(0)", "", miscount},
	{"ticket settles for a fence that has begun", "revoke-vs-another-fence",
		"internal/sys/fence.go", "fences.begun.Load() + 1", "fences.done.Load() + 1", miscount},
	{"owner drops its check", "owner-vs-revoker",
		"internal/lock/biased.go", "return holds < r.limit.Load().Load()", "return holds <= MaxHolds", miscount},
	{"late store is taken to have counted", "late-store-across-rebias",
		"internal/lock/biased.go", "return holds == seen", "return holds == seen || true", miscount},
	{"unlock too many is left in the count", "owner-unlocks-too-often-vs-revoker",
		"internal/lock/biased.go", "r.holds.Store(valid)", "", "livelock"},
	{"revoker drops spilled holds", "revoke-vs-spilled-holds",
		"internal/lock/biased.go", "l.spill(holds)", "", overlap},
	{"sampled entry doesn't say that it is entering", "unlock-as-entry-is-sampled",
		"internal/lock/thin.go", "HeldBy(id, 1)|entering", "HeldBy(id, 1)", miscount},

	// Gates.
	{"sleeper drops its fence", "light-release-vs-sleeper",
		"internal/lock/gate.go", "Fence(l.gate().Shut())", "l.gate().Shut()", parked},
	{"release drops its barrier", "shut-gate-mutex-vs-sleeper",
		"internal/lock/gate.go", "sys.Barrier() // This", "// This", parked},
	{"second sleeper trusts a gate that is still shutting", "light-locks-share-a-gate",
		"internal/lock/gate.go", "state&(gateOpen|gateShutting) != 0", "state&gateOpen != 0", parked},
	{"mutex ignores the record behind an open gate", "gate-reopens-before-mutex-release",
		"internal/lock/fast.go", "gate+uint64(uintptr(unsafe.Pointer(l.record.Load()))) == gateOpen", "gate == gateOpen", parked},
	{"TryLock trusts a light hold", "try-light-mutex",
		"internal/lock/thin.go", "l.exposeRelease() if l.signal()", "if l.signal()", unseen},
	{"TryLock is kept out by a waiter that then gives up", "try-vs-cancelled-starving-waiter",
		"internal/lock/contend.go", "first && word.free()", "first && !cancelled && word.free()", unseen},

	// Queues and waits.
	{"sleeper doesn't look again after raising the signal", "careful-release-vs-sleeper",
		"internal/lock/inflated.go", "q.signal.Store(signal | wake) held = !l.load().free() raised = held", "q.signal.Store(signal | wake)", parked},
	{"entrant leaves the queue unsettled", "wake-up-vs-cancel",
		"internal/lock/contend.go", "l.unlatch(latch, q) return got", "latch.Unlock(); return got", parked + "|not idle"},
	{"waiter is recycled with a wake-up pending", "wake-up-vs-cancel",
		"internal/park/waiter.go", "w.parker.AbsorbUnpark()", "", "Unpark|data race"},
	{"cancellation eats a notification", "notify-vs-cancel",
		"internal/lock/wait.go", "w.End(notified)", "w.End(notified && !sys.Closed(w.Done.Get()))", parked},
	{"awaiter raises its signal too late", "await-vs-light-sections",
		"internal/lock/wait.go", "l.updateSignal(q) // The next", "// The next", parked},
	{"waiter's release wakes no entrant", "roused-waiter-vs-entrant",
		"internal/lock/wait.go", "q.entrants.Len() > 0 { l.unlatch", "q.entrants.Len() > 1 { l.unlatch", parked},
	{"waiter reuses another's rested wait", "turns-of-three",
		"internal/lock/inflated.go", "w.ID() != id", "id == 0", miscount + "|panicked"},
	{"fair Notify rouses", "fair-notify-queues-at-once",
		"internal/lock/wait.go", "&& q.signal.Load()&fair == 0", "", overtook},
	{"table frees a record that is wanted", "table-insert-vs-remove",
		"internal/table/table.go", "n.Value.addUsers(-1) == 0", "n.Value.addUsers(-1) <= 1", miscount + "|panicked"},

	// Slots.
	{"rival reads a slot without a fence", "slot-light-exit-vs-rival",
		"internal/table/slot.go", "ticket := s.gate().Shut()", "ticket := sys.Ticket(0)", miscount},
	{"holder leaves a claimed slot", "slot-light-exit-vs-rival",
		"internal/table/slot.go", "if s.claim.Load() != unclaimed { s.holder", "if false { s.holder", miscount},
	{"holder leaves without its barrier", "table-insert-vs-remove",
		"internal/table/slot.go", "gate.PayBarrier(h.ID())", "", miscount},
	{"holder reads the gate before its store", "slot-light-exit-vs-neighbours-fence",
		"internal/table/slot.go", "s.BeginLeaving(h) if s.MayEmpty() {",
		"open := s.gate().IsOpen(); s.BeginLeaving(h); if open && s.claim.Load() == unclaimed {", miscount + "|empty table"},
	{"Do ignores a claim", "object-light-exit-vs-rival",
		"internal/table/slot.go", "s.gate().IsOpen() && s.claim.Load() == unclaimed", "s.gate().IsOpen()", miscount + "|empty table"},
	{"Do ignores a shut gate", "object-exit-vs-rival",
		"internal/table/slot.go", "s.gate().IsOpen() && s.claim.Load() == unclaimed", "s.claim.Load() == unclaimed", miscount + "|empty table"},
	{"moved hold leaves its count in the slot", "table-reentry-vs-inflation",
		"internal/table/slot.go", "s.reentries.Set(0) s.Empty()", "s.Empty()", miscount + "|empty table"},
	{"slot is reused while its holder may store", "slot-moved-hold-vs-another-key",
		"internal/table/table.go", "h.ID() == id || s.claim.Load() == latched", "true", miscount + "|empty table"},

	// Read-write locks.
	{"reader uses the first page after the split", "roll-splits-under-readers",
		"internal/rw/roll.go", "if r.pages.Load() == nil { if r.heat.Get() < splittingHeat {", "if r.pages.Load() != nil { return &r.first } else { if r.heat.Get() < splittingHeat {", miscount + "|panicked|one read hold"},
	{"writer overlooks the shards", "spread-readers-vs-writer",
		"internal/rw/write.go", "readers(s) != 0 || s&spread != 0", "readers(s) != 0", overlap},
	{"shards reopen under their old number", "shards-move-to-another-lock",
		"internal/rw/spread.go", "own.open.Add(maxPerShard + 1)", "uint64(maxPerShard + 1); own.open.Store(open)", miscount},
	{"writer reads a shard and then closes it", "spread-readers-vs-writer",
		"internal/rw/spread.go", "n += own.each.Get()[i].Swap(0) - open", "n += own.each.Get()[i].Load() - open; own.each.Get()[i].Store(0)", miscount},
	{"cancelled writer leaves readers asleep", "reader-behind-cancelled-writer",
		"internal/rw/write.go", "c.admitReaders(c.state.Add(-draining))", "c.state.Add(-draining)", parked},
	{"cancelled queued writer leaves readers asleep", "reader-behind-cancelled-overdue-writer",
		"internal/rw/write.go", "c.admitReaders(c.state.Add(-oneQueued))", "c.state.Add(-oneQueued)", parked},
	{"reader that is turned away doesn't wake the writer", "readers-vs-writer",
		"internal/rw/read.go", "c.dropReader() return false", "c.state.Add(-oneReader); return false", parked},

	// Conditions and semaphores.
	{"fair signal only wakes", "fair-signal-queues-at-once",
		"internal/cond/signal.go", "to.fair && waiters > 0 ||", "", overtook},
	{"rested waiter is taken twice", "cond-waiter-rests",
		"internal/cond/cond.go", "c.rested.StoreLight(nil)", "", "has an Unpark pending"},
	{"signal moves a waiter to another's lock", "broadcast-vs-reader-that-joins",
		"internal/cond/signal.go", "moved = c.target.Get() == to", "moved = c.waiters.Len() > 0", miscount + "|panicked"},
	{"cancelled sleeper stays asleep", "signal-vs-cancel",
		"internal/park/waiter.go", "w.asleep.Set(false) l.Unlock()", "l.Unlock()", "Unpark|data race"},
	{"semaphore drops a cancelled waiter's turn", "semaphore-release-vs-cancel",
		"queued/synchronizer.go", "(shared || !acquired || s.stale.Get())", "acquired", parked},
	{"Resize doesn't wake a request that is now too large", "semaphore-shrinks-under-a-waiter",
		"queued/semaphore.go", "s.free.Release(func(free int64) (int64, bool) { return free, true })", "", parked},

	// Deadlocks.
	{"both closers judge a cycle at once", "cycle-has-one-victim-in-bubble",
		"internal/diag/waits/cycle.go", "judge.Lock() defer judge.Unlock() if !c.stands()", "if !c.stands()", "one victim"},
	{"cycle's holders are not read again", "reader-that-left-closes-no-cycle-in-bubble",
		"internal/diag/waits/cycle.go", "!l.heldBy(l.Holder)", "l == nil", "no victim"},
	{"broadcast asks for no sweep", "cycle-closed-by-fair-signal",
		"internal/diag/waits/observer.go", "wantSweep() if profile.On()", "if w.Since.Get() != 0 { wantSweep() }; if profile.On()", parked},
	{"sweep forgets that it has begun", "cycle-forms-during-a-sweep",
		"internal/diag/waits/sweep.go", "sweepWanted.Store(0)", "defer sweepWanted.Store(0)", parked},
	{"sweep doesn't come back for a young wait", "cycle-has-one-victim",
		"internal/diag/waits/sweep.go", "if young {", "if young && false {", parked},
	{"release closes a cycle unseen", "cycle-closed-by-late-release-in-bubble",
		"internal/lock/inflated.go", "watch.Waits.Blocked(moved, false)", "", parked},
	{"waiter is taken to wait for its own hold", "early-signal-closes-no-cycle-in-bubble",
		"internal/diag/waits/search.go", "next.onCond && next.subject == top.subject", "false", "without a victim"},
}

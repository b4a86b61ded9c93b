//go:build explore

package planted

const (
	parked  = "is left parked"
	overlap = "mutual exclusion|data race|lock not held|HoldCount is"
	// A miscounted bias shows in any of these ways.
	miscount = overlap + "|" + parked + "|not idle"

	assembly = "internal/lock/tuned_amd64.s"
)

var bugs = []bug{
	// The assembly.
	{"assembly ignores a shut gate", "inflate-vs-deflate",
		assembly, "CMPQ (SI)(BX*8), $const_gateOpen JNE more", "", parked},
	{"assembly ignores the signal", "wait-light",
		assembly, "TESTQ $(const_wake|const_passing), record_signal(SI) JNE more", "", parked},
	{"assembly ignores the limit", "revoke-vs-enter",
		assembly, "JCC doubt;", "", miscount},

	// Biases and epochs.
	{"revoker drops its fence", "revoke-vs-enter",
		"internal/lock/biased.go", "r.ticket.Set(sys.NewTicket())", "", miscount},
	{"revoker drops spilled holds", "revoke-vs-spilled-holds",
		"internal/lock/biased.go", "l.spill(holds)", "", overlap},

	// Gates.
	{"sleeper drops its fence", "light-release-vs-sleeper",
		"internal/lock/release.go", "fence(sys.Ticket(g >> ticketShift))", "", parked},

	// Queues and waits.
	{"waiter is recycled with a wake-up pending", "wake-up-vs-cancel",
		"internal/park/waiter.go", "w.parker.Drain()", "", "Unpark|data race"},

	// Deadlocks.
	{"both closers judge a cycle at once", "cycle-has-one-victim",
		"internal/diag/waits/cycle.go", "judge.Lock() defer judge.Unlock() if !c.stands()", "if !c.stands()", "one victim"},
}

package waits

import (
	"slices"
	"time"

	"github.com/go-synchronized/synchronized/internal/sys"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// An account is what is known of a lock whose hold has been seen to keep someone out. A
// sweep or a call that gives up opens the account, and with the profile on so does any call
// that queues. Each of those marks the hold, so that the lock tells of its release, which
// closes the account unless there are waits left to bill.
type account struct {
	tenure
	wanted time.Duration // when the hold was last seen to keep someone out
	missed time.Duration // when a call last left a miss for it
	// witnesses are the readers that have been there at every look.
	witnesses *sys.Cell[[maxWitnesses]sys.ID]
	debts
}

const maxWitnesses = 64

// A tenure is what is known of the hold that is in the way. All read holds count as one
// tenure, which ends when the last reader leaves, or when none of the readers that were
// seen first is left.
type tenure struct {
	since  time.Duration // when it first kept someone out, which tells holds apart; 0 if there is none
	shared bool          // it is the readers' hold
	gaveUp int           // the calls that have given up behind it
	// blamed says that the hold needs no further report. cause is what it was put down to:
	// see view.causeOf.
	blamed bool
	cause  uint64
}

// age returns how long an exclusive hold has kept others out, or 0.
func (t tenure) age() time.Duration {
	if t.shared {
		return 0
	}
	return age(t.since)
}

// long reports whether waits may have come to rest behind the hold.
func (t tenure) long() bool { return t.blamed || age(t.since) >= stallAfter() }

// observe marks l's present hold, and starts a new tenure unless that hold is the one that
// the account knows. asked is when the caller that the hold keeps out began to wait.
func (a *account) observe(l watch.Subject, asked, now time.Duration) {
	m := l.Mark()
	if !m.Held {
		a.tenure = tenure{}
		return
	}
	// While no writer waits, readers can take over from each other unseen. So their tenure
	// starts again if nobody has wanted the lock for a long time.
	lapsed := m.Shared && !a.blamed && asked-a.wanted > stallAfter()
	if !m.Known || a.since == 0 || a.shared != m.Shared || lapsed {
		a.tenure, a.witnesses, a.missed = tenure{since: now, shared: m.Shared}, nil, 0
	}
	if m.Shared && reportsStalls() {
		a.compareReaders(l, now)
	}
	a.wanted = now
}

// compareReaders starts the tenure again if all of the witnesses have left, since a stream
// of short read holds is no stall.
func (a *account) compareReaders(l watch.Subject, now time.Duration) {
	ids, _ := l.Readers(maxWitnesses)
	if len(ids) == 0 {
		return // The lock doesn't know them, or there are too many.
	}
	if a.witnesses == nil {
		a.witnesses = new(sys.Cell[[maxWitnesses]sys.ID])
	} else {
		earlier := a.witnesses.Get()
		stayed := slices.DeleteFunc(slices.Clone(ids), func(id sys.ID) bool { return !slices.Contains(earlier[:], id) })
		if len(stayed) > 0 {
			ids = stayed
		} else {
			a.tenure = tenure{since: now, shared: true}
		}
	}
	var next [maxWitnesses]sys.ID
	copy(next[:], ids)
	a.witnesses.Set(next)
}

// tenureOf returns what is known of the hold on the lock at this address.
func tenureOf(lock uintptr) tenure {
	var e openAccount
	e.open(lock)
	defer e.save()
	return e.tenure
}

// timeHold is [account.observe] for a caller that has no account open.
func timeHold(l watch.Subject, asked, now time.Duration) tenure {
	var e openAccount
	e.open(l.Address())
	defer e.save()
	e.observe(l, asked, now)
	return e.tenure
}

// blame notes that the hold which began at since, on the lock at this address, needs no
// further report.
func blame(lock uintptr, since time.Duration, cause uint64) {
	var e openAccount
	e.open(lock)
	defer e.save()
	if e.since == since {
		e.blamed, e.cause = true, cause
	}
}

// setWanted notes when the hold on the lock at this address last kept someone out. While that
// is never, which stands for waits at rest, the account isn't taken for a forgotten one.
func setWanted(lock uintptr, at time.Duration) {
	var e openAccount
	e.open(lock)
	defer e.save()
	e.wanted = at
}

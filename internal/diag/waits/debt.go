package waits

import (
	"time"

	"github.com/go-synchronized/synchronized/internal/diag/profile"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// debts is the part of an account that the profile needs. It adds up the time that callers
// spend waiting for the lock, until a marked hold ends. The stack that releases that hold
// is then billed for the time.
//
// A hold is marked when someone queues or goes back to sleep behind it, and when it is
// taken from a line that others stay in. Holds that come and go while the first waiter is
// awake are not marked. So a long hold is timed to its end, and short ones are sampled.
type debts struct {
	lock    watch.Description
	waiting int           // the timed calls that are in line now
	at      time.Duration // when owed was last brought up to date
	owed    time.Duration // the waiting that nobody has been billed for
	joined  int           // waits that have begun since the last bill
	billed  time.Duration // when the last bill was made
}

// billEvery spaces out the bills of a busy lock. The release that ends such a period
// pays for all of it, so each section's share comes out right on average.
const billEvery = 100 * time.Microsecond

// accrue brings the debt up to now, and then changes the number of waiters.
func (d *debts) accrue(now time.Duration, change int) {
	if now > d.at {
		d.owed += (now - d.at) * time.Duration(d.waiting)
		d.at = now
	}
	d.waiting += change
}

// takeBill returns the debts that a release at this time has to pay, and forgets them.
func (d *debts) takeBill(now time.Duration) (bill debts) {
	d.accrue(now, 0)
	if d.owed == 0 || d.waiting > 0 && now-d.billed < billEvery {
		return bill
	}
	bill = *d
	d.billed, d.joined, d.owed = now, 0, 0
	return bill
}

// pay adds the bill to the profile, under the caller's stack.
func (d *debts) pay() {
	if d.owed > 0 && profile.On() {
		profile.Delayed(d.lock, d.joined, d.owed)
	}
}

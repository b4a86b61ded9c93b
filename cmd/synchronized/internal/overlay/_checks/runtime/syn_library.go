package runtime

// These are the calls by which package synchronized tells of its own locks, so that
// they are in one graph with package sync's. A project may have any release of that
// library, so none of these may change.

import "github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"

var synAttached bool

// synByLibrary reports whether the library is calling package sync for its own purposes.
// Its sleepers wait on a Mutex that they hold, which would look like a deadlock.
func synByLibrary() bool { return synAttached && synIsCalledBy(synIsLatch) }

//go:noinline
func synIsCalledBy(q synQuestion) bool {
	var here synTrace
	here.capture()
	return here.ask(q)
}

func synLibraryFlags(reading, passes bool) uint8 {
	return uint8(wire.Library | wire.Read*synBit(reading) | wire.Passes*synBit(passes))
}

// SynchronizedLibraryAttach says that the library will make the other calls. It reports
// whether the command reads the log, and whether it does so for synchronized test.
func SynchronizedLibraryAttach() (commanded, testing bool) {
	if synOn {
		synAttached = true
		synRecord(wire.Attached)
	}
	return synOn && synLog.reader == nil, synEnv(wire.EnvTesting) != 0
}

// SynchronizedLibraryName names the lock with this id, unless the log has its name.
func SynchronizedLibraryName(id, class uint64, name func() string) {
	if key := synMix(id, wire.Name); synOn && !synKnows(key) {
		text := name()
		synOpenRecord(wire.Name)
		synNumbers(id, class)
		synString(text)
		synCloseRecord()
		synLearn(key)
	}
}

// SynchronizedLibraryWant comes before a call that may block.
func SynchronizedLibraryWant(place, id uint64, reading, passes bool) {
	if gp, ok := synWatched(); ok {
		synLibraryPoint(wire.OpLock+uint8(synBit(reading)), uintptr(place))
		h := synNew(gp, place, synLibraryFlags(reading, passes))
		h.id = id
		synOrder(gp, h)
	}
}

// SynchronizedLibraryGot says that the caller has the lock. With passes, it has taken it
// for any goroutine to release.
func SynchronizedLibraryGot(place, id uint64, reading, passes bool) {
	if gp, ok := synWatched(); ok {
		mp := acquirem()
		synGot(gp, place, synLibraryFlags(reading, passes)).id = id
		releasem(mp)
	}
}

// SynchronizedLibraryDrop comes before a release.
func SynchronizedLibraryDrop(place uint64, reading bool) {
	if gp, ok := synWatched(); ok {
		synLibraryPoint(wire.OpUnlock+uint8(synBit(reading)), uintptr(place))
		synDrop(gp, place, synLibraryFlags(reading, false))
	}
}

// SynchronizedLibraryForget ends all holds on the library's locks, of whose releases it will not tell.
func SynchronizedLibraryForget() {
	for i := range synBuckets {
		b := &synBuckets[i]
		b.enter()
		for h := b.first; h != nil; {
			next := h.next
			if h.flags&wire.Library != 0 {
				b.takeAway(h)
			}
			h = next
		}
		b.leave()
	}
}

// SynchronizedLibraryReport logs a report that the library has made itself.
func SynchronizedLibraryReport(json string) {
	synOpenRecord(wire.Report)
	synNumber(uint64(getg().syn.test))
	synString(json)
	synCloseRecord()
	synMonitor.showed.Store(true)
	synFlush()
}

// SynchronizedLibraryWithdraw takes such a report back.
func SynchronizedLibraryWithdraw(serial uint64) { synRecord(wire.Withdrawn, serial) }

package runtime

// The files named syn_*.go are the recorder, which notes what goroutines do with
// locks and leaves the judging to the reader of its log. It lives in the runtime
// because there it adds no edge for the race detector, allocates nothing on the
// heap, and keeps no lock reachable, which would spoil the proof of a leak.

import (
	"github.com/go-synchronized/synchronized/cmd/synchronized/internal/wire"
	"internal/bytealg"
	"internal/runtime/atomic"
	"internal/strconv"
	"internal/stringslite"
	"unsafe"
)

// synOn says that there is a log. It is set before the program has a second goroutine.
var synOn bool

var synLog struct {
	lock   mutex
	file   uintptr
	end    synName      // of the file that ends the program
	reader func([]byte) // takes the place of the file in a program that judges itself
	buf    uintptr      // off the heap
	n, cap uintptr
}

// synStart starts the log if the command has asked for one. It runs before any
// package's init function.
func synStart() {
	dir := gogetenv(wire.EnvLogs)
	if dir == "" {
		return
	}
	// The name can't be random, since under the scheduler every process draws the same numbers.
	name := dir + "/" + strconv.FormatInt(nanotime(), 10) + "-" + strconv.FormatUint(uint64(cputicks()), 36) + wire.LogSuffix
	file, ok := synCreate(synPath(name))
	if !ok {
		return
	}
	synLog.file, synLog.end = file, synPath(name+wire.EndSuffix)
	synTests.isChild = synEnv(wire.EnvTesting) == wire.TestingChild
	synSetEnv(wire.EnvTesting, strconv.Itoa(wire.TestingChild))
	synProfile.on = synEnv(wire.EnvProfile) != 0
	synBegin(int64(synEnv(wire.EnvStall)))
	synStartScheduler()
}

// SynchronizedRead gives the log to read, piece by piece, unless the command has it.
func SynchronizedRead(stall int64, read func([]byte)) {
	if !synOn {
		synLog.reader = read
		synBegin(stall)
	}
}

func synBegin(stall int64) {
	synLog.cap = 64 << 10
	synLog.buf = uintptr(synMap(synLog.cap))
	synFindRoot()
	synStartMonitor(stall)
	synOn = true
	getg().syn.own = true

	names := firstmoduledata.funcnametab
	synOpenRecord(wire.Start)
	synString(modinfo)
	synBool(stringslite.Index(unsafe.String(&names[0], len(names)), synLibrary+"/internal/lock.") >= 0)
	synCloseRecord()
	synFlush()
}

func synEnv(name string) uint64 {
	n, _ := strconv.ParseUint(gogetenv(name), 10, 64)
	return n
}

// synSetEnv changes a variable that is set, before package syscall has copied the environment.
func synSetEnv(name, value string) {
	for i, pair := range envs {
		if before, _ := synCut(pair, '='); before == name {
			envs[i] = name + "=" + value
		}
	}
}

func synMap(size uintptr) unsafe.Pointer {
	p := sysAlloc(size, &memstats.other_sys, "synchronized")
	if p == nil {
		throw("out of memory")
	}
	return p
}

// synOpenRecord locks the log until synCloseRecord.
func synOpenRecord(kind uint64) {
	lock(&synLog.lock)
	synNumber(kind)
}

func synCloseRecord() { unlock(&synLog.lock) }

// synRecord writes a record that has only numbers.
func synRecord(kind uint64, fields ...uint64) {
	synOpenRecord(kind)
	synNumbers(fields...)
	synCloseRecord()
}

func synNumbers(fields ...uint64) {
	for _, n := range fields {
		synNumber(n)
	}
}

func synNumber(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		synByte(byte(n) | 0x80)
	}
	synByte(byte(n))
}

func synBool(b bool) { synNumber(synBit(b)) }

func synBit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func synString(s string) {
	synNumber(uint64(len(s)))
	for i := range len(s) {
		synByte(s[i])
	}
}

func synByte(b byte) {
	if synLog.n == synLog.cap {
		synMakeRoom()
	}
	*(*byte)(unsafe.Pointer(synLog.buf + synLog.n)) = b
	synLog.n++
}

func synMakeRoom() {
	if synLog.reader == nil {
		synWriteOut()
		return
	}
	larger := synMap(2 * synLog.cap)
	memmove(larger, unsafe.Pointer(synLog.buf), synLog.n)
	sysFree(unsafe.Pointer(synLog.buf), synLog.cap, &memstats.other_sys)
	synLog.buf, synLog.cap = uintptr(larger), 2*synLog.cap
}

func synWriteOut() {
	for done := uintptr(0); done < synLog.n; {
		n := write(synLog.file, unsafe.Pointer(synLog.buf+done), int32(synLog.n-done))
		if n <= 0 {
			// To go on would be to pass unchecked.
			writeErrStr("synchronized: can't write the log of this program's locks; is the temporary directory full?\n")
			exit(2)
		}
		done += uintptr(n)
	}
	synLog.n = 0
}

// synFlush writes to the file what has been recorded. It needs no P.
func synFlush() {
	if synOn && synLog.reader == nil {
		lock(&synLog.lock)
		synWriteOut()
		unlock(&synLog.lock)
	}
}

// synFeedReader is synFlush for a program that judges itself. It runs on the monitor.
func synFeedReader() {
	for size := synLog.n; size > 0; size = synLog.n {
		piece := make([]byte, size)
		lock(&synLog.lock)
		memmove(unsafe.Pointer(&piece[0]), unsafe.Pointer(synLog.buf), size)
		synLog.n -= size
		memmove(unsafe.Pointer(synLog.buf), unsafe.Pointer(synLog.buf+size), synLog.n)
		unlock(&synLog.lock)
		synLog.reader(piece)
		if size < 4<<10 {
			return // A busy program always has a little more.
		}
	}
}

// synKnown has the hashes of facts that are in the log. One can lose its place to
// another, and is then written again.
var synKnown [1 << 15]atomic.Uint64

func synKnows(hash uint64) bool { return synKnown[hash%uint64(len(synKnown))].Load() == hash }

func synLearn(hash uint64) { synKnown[hash%uint64(len(synKnown))].Store(hash) }

// synQuotas bound how much one place in the code adds to the log in a period, which
// begins with each test and each second. Races on them only blur the count.
var synQuotas [1 << 12]struct{ key, used uint32 }

var synPeriod atomic.Uint32

// synQuota returns how many facts the place with this hash has added in this period.
func synQuota(place uint64) *uint32 {
	q := &synQuotas[place%uint64(len(synQuotas))]
	if key := uint32(place>>32) + synPeriod.Load(); q.key != key {
		q.key, q.used = key, 0
	}
	return &q.used
}

// synMix hashes an ordered pair.
func synMix(a, b uint64) uint64 {
	z := a*0x9e3779b97f4a7c15 + b + 0x632be59bd9b4e019
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func synCut(s string, sep byte) (before, after string) {
	if i := bytealg.IndexByteString(s, sep); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

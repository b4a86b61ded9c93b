package park

import "github.com/go-synchronized/synchronized/internal/sys"

// A Leeway decides whether waiters that are woken together may pass those that were woken before
// and have yet to run. Each extreme makes some programs quadratic. If they never pass, every turn of
// two busy goroutines waits for an idle crowd to test its condition. If they always do, each of
// many changes in a row has the whole crowd test again. So each waiter that keeps its place lets
// one later waiter pass, which at most doubles the tests. The waiters' latch guards a Leeway.
type Leeway struct{ passes sys.Cell[int] }

// Leads reports whether the first of n waiters is to be woken now, when ahead others have yet to run.
// If not, it must wait for the last of those.
func (l *Leeway) Leads(n, ahead int) bool {
	passes := l.passes.Get()
	if ahead > 0 && passes >= n {
		l.passes.Set(passes - n)
		return true
	}
	l.passes.Set(min(passes, ahead) + n)
	return ahead == 0
}

package debughttp

import (
	"fmt"
	"slices"

	"github.com/go-synchronized/synchronized/internal/diag/report"
)

// The graph has three columns: goroutines that only wait, locks, and holders.
// A holder that waits has an arrow back to the middle, so a cycle is a zigzag.
const (
	waiterColumn, lockColumn, holderColumn = 0, 1, 2

	boxHeight, rowHeight = 30, 42
	charWidth            = 7.3 // of the page's 12px monospace font
	maxGraphLocks        = 60
	maxBoxesPerLock      = 4 // the most waiters, and the most holders, that are drawn for one lock
)

var columns = [...]struct{ x, width int }{{1, 250}, {311, 330}, {771, 270}}

type graph struct {
	Width, Height int
	Boxes         []*box
	Arrows        []arrow
	Omitted       int // locks with entrants that are not drawn
}

type box struct {
	X, Y, Width   int
	Label, Title  string
	Lock, OnCycle bool
}

type arrow struct {
	Path           string
	Waits, OnCycle bool
}

// A tie is a party, by name, and a lock, by its index in the scene.
type tie struct {
	party string
	lock  int
}

type drawing struct {
	graph
	scene                  *report.Scene
	locks                  map[int]*box
	holders                map[string]*box
	cycleWaits, cycleHolds map[tie]bool
}

// draw lays out the graph of the scene's waits. It returns nil if nobody is queued for a lock.
func draw(scene *report.Scene) *graph {
	d := drawing{
		scene: scene, locks: map[int]*box{}, holders: map[string]*box{},
		cycleWaits: map[tie]bool{}, cycleHolds: map[tie]bool{},
	}
	order := d.order()
	if len(order) == 0 {
		return nil
	}
	d.Omitted = max(len(order)-maxGraphLocks, 0)
	order = order[:len(order)-d.Omitted]

	onRight := map[string]bool{}
	for _, i := range order {
		for _, h := range d.shownHolders(i) {
			onRight[h.Name] = true
		}
	}
	for _, i := range order {
		d.place(i, onRight)
	}
	drawn := map[string]bool{}
	for _, i := range order {
		for _, h := range d.shownHolders(i) {
			if lock := d.locks[h.Awaits]; lock != nil && !drawn[h.Name] {
				drawn[h.Name] = true
				d.connect(d.holders[h.Name], lock, true, d.cycleWaits[tie{h.Name, h.Awaits}])
			}
		}
	}
	d.Width = columns[holderColumn].x + columns[holderColumn].width + 1
	return &d.graph
}

// order returns the locks that have entrants, each cycle's in a row, and notes
// which ties are on a cycle.
func (d *drawing) order() (order []int) {
	taken := map[int]bool{}
	take := func(lock int) {
		if !taken[lock] {
			order, taken[lock] = append(order, lock), true
		}
	}
	for _, c := range d.scene.Cycles {
		for i, lock := range c.Locks {
			take(lock)
			d.cycleWaits[tie{c.Parties[i].Name, lock}] = true
			d.cycleHolds[tie{c.Parties[(i+1)%len(c.Parties)].Name, lock}] = true
		}
	}
	for i, l := range d.scene.Locks {
		if len(l.Entering) > 0 {
			take(i)
		}
	}
	return order
}

// shownHolders returns the lock's first few holders, and a few more if they are on a cycle.
func (d *drawing) shownHolders(lock int) (shown []report.Holder) {
	for i, h := range d.scene.Locks[lock].Holders {
		if i < maxBoxesPerLock || d.cycleHolds[tie{h.Name, lock}] && len(shown) < 2*maxBoxesPerLock {
			shown = append(shown, h)
		}
	}
	return shown
}

// place adds the rows for one lock.
func (d *drawing) place(i int, onRight map[string]bool) {
	l, top := d.scene.Locks[i], d.Height
	var rows [len(columns)]int
	add := func(column int, label string) *box {
		b := &box{X: columns[column].x, Y: top + 1 + rowHeight*rows[column], Width: columns[column].width, Title: label, Label: label}
		if runes, room := []rune(label), int(float64(b.Width-16)/charWidth); len(runes) > room {
			b.Label = string(runes[:room-1]) + "…"
		}
		rows[column]++
		d.Boxes = append(d.Boxes, b)
		return b
	}
	lock := add(lockColumn, l.Name)
	lock.Lock, d.locks[i] = true, lock

	waiters := slices.DeleteFunc(slices.Clone(l.Entering), func(p report.Party) bool { return onRight[p.Name] })
	for n, p := range waiters {
		if n == maxBoxesPerLock {
			d.connect(add(waiterColumn, report.Count(report.Size(waiters[n:]), "more goroutine")), lock, true, false)
			break
		}
		d.connect(add(waiterColumn, shortName(p)), lock, true, d.cycleWaits[tie{p.Name, i}])
	}
	shown := d.shownHolders(i)
	for _, h := range shown {
		if label := h.Name; d.holders[h.Name] == nil {
			if h.State != "" && h.Awaits < 0 {
				label += " [" + h.State + "]"
			}
			d.holders[h.Name] = add(holderColumn, label)
		}
		d.connect(lock, d.holders[h.Name], false, d.cycleHolds[tie{h.Name, i}])
	}
	if more := len(l.Holders) - len(shown); more > 0 {
		d.connect(lock, add(holderColumn, report.Count(more, "more holder")), false, false)
	}
	d.Height += rowHeight * slices.Max(rows[:])
}

// connect draws a curve between the facing sides of two boxes. One that runs
// leftwards is set lower, to keep clear of those that run rightwards.
func (d *drawing) connect(from, to *box, waits, onCycle bool) {
	x1, x2, down := from.X+from.Width, to.X-2, boxHeight/2
	if from.X > to.X {
		x1, x2, down = from.X, to.X+to.Width+2, boxHeight*3/4
	} else if from.Lock {
		down = boxHeight / 4
	}
	y1, y2, middle := from.Y+down, to.Y+down, (x1+x2)/2
	d.Arrows = append(d.Arrows, arrow{fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, middle, y1, middle, y2, x2, y2), waits, onCycle})
	from.OnCycle, to.OnCycle = from.OnCycle || onCycle, to.OnCycle || onCycle
}

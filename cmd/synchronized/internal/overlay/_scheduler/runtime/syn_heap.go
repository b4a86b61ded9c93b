package runtime

// synReady is a heap of the goroutines that could run, with the highest priority first.
var synReady synHeap

// A synHeap may be loose: only its top is in place, and the rest are in any order. A few goroutines
// whose priorities change at every step cost less to search than to keep in order.
type synHeap struct {
	n     int
	loose bool
	slots [1 << 21]synSlot // Pages that are not reached cost nothing.
}

// A synSlot has copies of two fields of synScheduleG, which saves a cache miss for each comparison.
type synSlot struct {
	g        guintptr
	priority uint64
	object   uintptr
}

func (h *synHeap) at(i int) *g { return h.slots[i].g.ptr() }

func (h *synHeap) above(i, j int) bool {
	return h.slots[i].priority > h.slots[j].priority
}

func (h *synHeap) push(gp *g) {
	if h.n == len(h.slots) {
		throw("synchronized: more than 2,097,152 goroutines could run at once, which is too many to schedule")
	}
	h.slots[h.n].g.set(gp)
	h.slots[h.n].priority, h.slots[h.n].object = gp.syn.schedule.priority, gp.syn.schedule.object
	h.n++
	switch {
	case !h.loose:
		h.up(h.n - 1)
	case h.n > 2*synCrowd:
		h.loose = false
		for i := range h.n {
			h.up(i)
		}
	case h.above(h.n-1, 0):
		h.swap(h.n-1, 0)
	}
}

func (h *synHeap) swap(i, j int) { h.slots[i], h.slots[j] = h.slots[j], h.slots[i] }

// loosen finds the top anew, after any changes of priority.
func (h *synHeap) loosen() {
	top, highest := uint64(0), uint64(0)
	for i := range h.slots[:h.n] {
		priority := h.slots[i].priority
		top ^= (top ^ uint64(i)) & -synBit(priority > highest) // A branch here could not be predicted.
		highest = max(highest, priority)
	}
	h.swap(int(top), 0)
	h.loose = true
}

func (h *synHeap) up(i int) {
	for ; i > 0 && h.above(i, (i-1)/2); i = (i - 1) / 2 {
		h.swap(i, (i-1)/2)
	}
}

// remove takes out the goroutine at index i. The gap sinks to a leaf, where the last slot fills it.
func (h *synHeap) remove(i int) *g {
	gp := h.at(i)
	h.n--
	if h.loose {
		h.slots[i] = h.slots[h.n]
		h.loosen()
		return gp
	}
	for child := 2*i + 1; child < h.n; i, child = child, 2*child+1 {
		if child+1 < h.n && h.above(child+1, child) {
			child++
		}
		h.slots[i] = h.slots[child]
	}
	if i < h.n {
		h.slots[i] = h.slots[h.n]
		h.up(i)
	}
	return gp
}

// find returns the index of the goroutine with this key, or -1.
func (h *synHeap) find(key uint64) int {
	for i := h.n - 1; i >= 0; i-- {
		if h.at(i).syn.schedule.key == key {
			return i
		}
	}
	return -1
}

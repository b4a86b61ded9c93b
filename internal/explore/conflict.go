//go:build explore

package explore

// Two steps conflict if they use one location, and either writes it. Preempting a
// task before a step that conflicts with nothing that the others then do is the
// same as preempting it after. The search is depth first, so by the time it comes
// back to a step it has tried what can follow, and knows whether to bother.
//
// An access marks only a task's last step that it conflicts with, and not even that
// if a later step of that task is marked. The schedules that preempt the task
// there will find the earlier conflict again, if it can still arise.
//
// A step is known by the hash of its task's history. So marks also count for the
// other ways to a state, which visit has cut short.

// uses has the numbers of each task's last steps to use a location.
type uses struct{ any, write [maxTasks + 1]uint16 }

// use notes an access by the running task.
func (r *run) use(u *uses, write bool) {
	r.meet(u, write)
	t := r.running
	if u.any[t.id] = t.step; write {
		u.write[t.id] = t.step
	}
}

// meet marks the steps that conflict with an access by the running task.
func (r *run) meet(u *uses, write bool) {
	last := &u.write
	if write {
		last = &u.any
	}
	for _, t := range r.tasks {
		if last[t.id] > t.marked && t != r.running {
			r.mark(t, last[t.id])
		}
	}
}

// useAll makes the present step conflict with every other.
func (r *run) useAll() {
	for _, t := range r.tasks {
		r.mark(t, t.step)
	}
}

func (r *run) mark(t *task, step uint16) {
	if t.marked = step; r.random == nil && r.script == nil {
		r.conflicts[r.histories[step]] = true
	}
}

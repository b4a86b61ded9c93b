package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Hold is a section's hold on its keys, or the hold that [Locks.Acquire] returns.
// After it has ended, or while it is in Wait, the methods that wait and notify
// return an error that matches [synchronized.ErrNotOwner].
type Hold struct {
	section  *section
	acquired *acquisition // nil unless the hold is from Acquire
}

// Context returns the context that owns the hold, and ends with it. For a section,
// that is the one that its function receives. For [Locks.Acquire], it has the
// values of the call's context, but not its deadline.
func (h *Hold) Context() context.Context { return h.section }

// Token returns the fencing token. Pass it with every write, to a store that
// refuses a token lower than the highest it has seen for the key.
//
// A writing section's token is higher than any that an earlier section of the key saw,
// so a write that such a section left on its way can't undo a later one. That goes for
// nested sections too. So the token rises during Wait, and around a nested call that
// asks for one: call Token for each write.
//
// Around a nested call, Token asks etcd. If etcd refuses, or is silent until the context
// ends, Token returns 0, which is below every token, and the hold is lost. It also returns
// 0 while a Wait on another goroutine has given up one of h's keys. Once the hold has
// ended, Token returns the section's last token, or perhaps 0 if it never asked.
//
// A reader's token is higher than that of every writer before it, and lower than
// that of every writer after it. So a reader is stale if the store has seen a
// writer with a higher token. Readers' tokens are in no order among themselves.
func (h *Hold) Token() int64 { return h.section.currentToken() }

// Wait gives up every hold that the section's owner has on the key, sleeps until
// it is notified from any process, and takes the holds back. Another caller may
// get the key first, so call Wait in a loop that checks what it waits for.
//
// If ctx or the section's context ends before a notification, Wait returns that
// context's error and has used up no notification. It still takes the key back
// first, so it can outlast ctx by as long as others keep the key. Only when it
// returns [ErrLost] is the key not held.
//
// If etcd refuses to start the wait, as under a NOSPACE alarm, Wait returns the
// refusal with the key held. If an alarm keeps it from taking the key back, it goes
// on trying until ctx ends, and then loses this key and no other.
//
// The sections around this one lose the key with it, even if they run on other
// goroutines. If another section has re-entered the key, and neither h nor ctx is from
// inside it, Wait keeps the key and returns an error. So goroutines that wait side by side
// each need a Do of their own, from outside the section.
//
// A process can die after it has been notified. Where that matters, use [Hold.NotifyAll],
// and wait with a deadline.
func (h *Hold) Wait(ctx context.Context) error {
	s := h.section
	if err := h.pin(ctx); err != nil {
		return err
	}
	defer s.release()
	if len(s.levels) != 1 {
		return fmt.Errorf("cluster: Wait on a Hold of %d keys; re-enter one of them with Do, and wait on that section's Hold", len(s.levels))
	}
	if s.levels[0].reading {
		return errOnlyReading
	}
	if err := s.Context.Err(); err != nil {
		return cmp.Or(s.lost(), err)
	}
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s, cancel)()
	if notified, err := s.levels[0].wait(either, s); notified || err != nil {
		return err
	}
	return cmp.Or(ctx.Err(), s.Context.Err())
}

// Notify wakes the caller that has been in [Hold.Wait] on the key longest, in
// any process, if there is one. It resumes after the key has been released. With
// several keys, Notify does so for each that is held for writing.
//
// If ctx is done already, Notify does nothing and returns ctx.Err(); to announce
// a change regardless, pass [context.WithoutCancel] of it. After [ErrUnreachable]
// or [ErrLost], the notification may or may not have been given.
func (h *Hold) Notify(ctx context.Context) error { return h.notify(ctx, false) }

// NotifyAll is [Hold.Notify] for every waiter.
func (h *Hold) NotifyAll(ctx context.Context) error { return h.notify(ctx, true) }

func (h *Hold) notify(ctx context.Context, all bool) error {
	if err := h.pin(ctx); err != nil {
		return err
	}
	defer h.section.release()
	written := slices.DeleteFunc(slices.Clone(h.section.levels), func(lv *level) bool { return lv.reading })
	if len(written) == 0 && len(h.section.levels) > 0 {
		return errOnlyReading
	}
	for _, lv := range written {
		if err := lv.notify(ctx, all); err != nil {
			return err
		}
	}
	return nil
}

// pin checks that a call may go ahead, and keeps the keys held through it even if
// the section ends on another goroutine. The caller must release the section.
func (h *Hold) pin(ctx context.Context) error {
	s := h.section
	if ctx == nil {
		return errNilContext
	}
	if !s.pin() {
		return errNotHeld
	}
	ctxErr := ctx.Err() // This is read first, since the lease's end may be what ends ctx.
	err := cmp.Or(s.lost(), ctxErr)
	if err != nil {
		s.release()
	}
	return err
}

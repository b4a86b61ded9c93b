package summary

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A Dropped is a wake-up that is sent only if a receiver is already waiting, to a goroutine that unlocks before it waits.
type Dropped struct{ Send, Receive token.Pos }

// findDropped records s if it is a receive that can come too late for every send.
func (b *builder) findDropped(s *site) {
	e := s.own[0]
	if e.Kind != Receive || !e.conduit.unbuffered() || e.conduit.othersSend || s.at.HoldsAny() || !b.justUnlocked(s) {
		return
	}
	// Any other way to wake up, but for shutting down, makes the waiter look again.
	for _, clause := range otherClauses(s.cursor) {
		if !b.awaitsShutdown(clause) {
			return
		}
	}
	sends := slices.DeleteFunc(slices.Clone(e.conduit.answers), func(a answer) bool { return a.ends != Receive || a.closes })
	if len(sends) > 0 && !slices.ContainsFunc(sends, func(a answer) bool { return !a.offers }) {
		b.out.Dropped = append(b.out.Dropped, Dropped{sends[0].pos, s.at.Pos()})
	}
}

// justUnlocked reports whether the statement before the receive at s, or before its select, releases a lock.
func (b *builder) justUnlocked(s *site) bool {
	stmt := s.cursor.Parent()
	if stmt.ParentEdgeKind() == edge.CommClause_Comm {
		stmt = stmt.Parent().Parent().Parent()
	}
	if before, ok := stmt.PrevSibling(); ok {
		return b.Does(before.Node(), flow.Unlock)
	}
	return false
}

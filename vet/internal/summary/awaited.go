package summary

import (
	"go/types"
	"slices"

	"github.com/go-synchronized/synchronized/vet/internal/flow"
)

// A method may wait for one of its object's goroutines, which calls an importer's callback before it answers.
// For a caller's locks that is as if the method made the call itself, so that is how importers are told of it.

// sameCallback reports whether other is a call, by a short way, of what e calls.
func (e *Event) sameCallback(other Event) bool {
	return other.Kind == Callback && other.On.Class == e.On.Class && other.Method == e.Method && len(other.Trail) <= maxBehind
}

// findCallbacks returns, by the name of a type, one event for each stored callback that its methods call.
func (b *builder) findCallbacks() map[string][]Event {
	found := map[string][]Event{}
	for _, f := range b.funcs {
		if f.Decl == nil || f.Decl.Recv == nil {
			continue
		}
		owner := typeName(b.info.TypeOf(f.Decl.Recv.List[0].Type))
		for _, e := range b.local[f].events {
			if e.Kind == Callback && e.On.Class.Scope == b.pass.Pkg.Path() && !slices.ContainsFunc(found[owner], e.sameCallback) && len(e.Trail) <= maxBehind {
				found[owner] = append(found[owner], e)
			}
		}
	}
	return found
}

// awaitedCallbacks returns a Callback for each callback that can hold up a wait of method's on its receiver.
func (b *builder) awaitedCallbacks(method *flow.Func) []Event {
	var awaited []Event
	for _, wait := range b.local[method].events {
		if !wait.waits() || wait.Kind == Transfer || wait.Kind == Sleep || wait.On.Param != 1 || len(wait.When) > 0 || len(wait.Trail) > maxBehind {
			continue
		}
		for _, callback := range b.storedCallbacks()[typeName(method.Sig.Recv().Type())] {
			if slices.ContainsFunc(awaited, callback.sameCallback) {
				continue
			}
			q := inquiry{builder: b, Meeting: Meeting{Event: wait}, holder: method, callback: &callback}
			if chain := q.stuck(wait, maxChain); chain != nil && !chain[0].Leaving && isReceiver(chain[0].First.On.Var(), method) {
				e := chain[0].First
				e.On, e.Awaited = e.On.From(flow.Ref{Param: 1}), true
				e.Under, e.Args, e.When, e.Released = nil, nil, nil, wait.Released
				e.Trail = []Step{{Name: "its wait for a goroutine that calls " + e.Trail[len(e.Trail)-1].Name, pos: last(wait)}}
				awaited = append(awaited, e)
			}
		}
	}
	return awaited
}

// isReceiver reports whether v, which may be nil, is of the type that method has as its receiver.
func isReceiver(v *types.Var, method *flow.Func) bool {
	return v != nil && typeName(v.Type()) == typeName(method.Sig.Recv().Type())
}

package synchronized

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-synchronized/synchronized/internal/guard"
	"github.com/go-synchronized/synchronized/internal/watch"
)

// Format implements [fmt.Formatter]. It prints the value with the lock held. It never
// waits: it prints <locked> if the lock is taken, and <poisoned> if the value is.
//
// Package fmt doesn't call Format for a Guarded that is a struct's field. It then
// prints the state of the lock, and nothing of the value.
func (g *Guarded[T]) Format(out fmt.State, verb rune) {
	c := guard.Open[T](&g.g)
	if !g.g.TryTake() {
		fmt.Fprint(out, "<locked>")
		return
	}
	defer g.g.Unlock()
	if c.Poison != nil {
		fmt.Fprint(out, "<poisoned>")
		return
	}
	switch value := any(&c.Value); value.(type) {
	case fmt.Formatter, fmt.Stringer, error:
		fmt.Fprintf(out, fmt.FormatString(out, verb), value)
	default:
		fmt.Fprintf(out, fmt.FormatString(out, verb), c.Value)
	}
}

// MarshalJSON implements [json.Marshaler]. It encodes the value with the lock held.
// Pass a pointer to the struct that the Guarded is in: encoding a copy fails.
//
// A struct that embeds a Guarded gains this method, as it would a [time.Time]'s, and so
// encodes as the value alone. If it has other fields to save, give the Guarded a name.
func (g *Guarded[T]) MarshalJSON() ([]byte, error) {
	c := guard.Open[T](&g.g)
	if err := g.g.Enter(watch.Plain); err != nil {
		return nil, err
	}
	defer g.g.Unlock()
	return json.Marshal(&c.Value)
}

// UnmarshalJSON implements [json.Unmarshaler]. It decodes into the value with the
// lock held, so what data doesn't mention stays. It first tries data on a zero T,
// and if that fails the value is unchanged. So a T that decodes only into an interface
// field that was set beforehand is refused. If data suits a zero T and then fails on
// the value, that is poisoned.
//
// Decoding into an unused Guarded is not its first use, so it can be an element of
// a slice that the decoder grows.
func (g *Guarded[T]) UnmarshalJSON(data []byte) error {
	trial := new(guard.Cell[T])
	if err := json.Unmarshal(data, &trial.Value); err != nil {
		return err
	}
	adopted := guard.Adopt(&g.g, trial)
	if adopted {
		return nil
	}
	c := guard.Open[T](&g.g)
	if err := g.g.Enter(watch.Plain); err != nil {
		return err
	}
	return g.finish(c, func(value *T) error {
		err := json.Unmarshal(data, value)
		if err != nil {
			c.PoisonByDecoding()
		}
		return err
	})
}

// unencodable fails an encoder that walks a Guarded's fields instead of calling
// MarshalJSON, and would otherwise save nothing without a word. Package json does so
// with a copy, and package xml always. Encoders see only exported fields, so this one
// has the name of a method of Guarded, which hides it from users.
type unencodable struct{ MarshalJSON encodingRefusal }

type encodingRefusal struct{}

func (encodingRefusal) MarshalText() ([]byte, error) {
	return nil, errors.New("synchronized: a Guarded encodes only as JSON, and only through a pointer; " +
		"pass a pointer to the struct that it is in, or encode its value inside Do")
}

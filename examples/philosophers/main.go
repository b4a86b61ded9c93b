// Philosophers deadlocks on purpose, prints the diagnosis and recovers. Then it
// serves the same meal with DoAll, which can't deadlock.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/go-synchronized/synchronized"
)

var philosophers = []string{"Aristotle", "Hypatia", "Kant"}

// A fork is a plain struct: any pointer has a monitor.
type fork struct{ uses int }

func main() { dine(os.Stdout) }

func dine(w io.Writer) {
	// The victim's error leads to the whole report, so don't print it twice.
	defer synchronized.OnReport(func(synchronized.Report) {})()
	say := func(format string, args ...any) {
		synchronized.Do(&w, func() { fmt.Fprintf(w, format+"\n", args...) })
	}

	say("Each takes the left fork, and then the right.\n")
	var allHaveLeft sync.WaitGroup
	allHaveLeft.Add(len(philosophers))
	meal(say, func(name string, left, right *fork, eat func() error) error {
		ctx := context.Background()
		// Waiting for the others makes the unlucky schedule certain.
		pause := sync.OnceFunc(func() { allHaveLeft.Done(); allHaveLeft.Wait() })
		for {
			err := synchronized.DoContext(ctx, left, func() error {
				pause()
				err := synchronized.DoContext(ctx, right, eat)
				if report, ok := errors.AsType[synchronized.Report](err); ok {
					say("%v\n%s puts the left fork down and tries again.", report, name)
				}
				return err
			})
			if !errors.Is(err, synchronized.ErrDeadlock) {
				return err
			}
		}
	})

	say("\nEach takes both forks with DoAll.\n")
	meal(say, func(_ string, left, right *fork, eat func() error) error {
		return synchronized.DoAll(context.Background(), []any{left, right}, eat)
	})
}

// meal seats everyone, and has each call eat with both forks by way of take.
func meal(say func(string, ...any), take func(name string, left, right *fork, eat func() error) error) {
	forks := make([]fork, len(philosophers))
	var table sync.WaitGroup
	for i, name := range philosophers {
		left, right := &forks[i], &forks[(i+1)%len(forks)]
		table.Go(func() {
			err := take(name, left, right, func() error {
				left.uses++
				right.uses++
				say("%s eats.", name)
				return nil
			})
			if err != nil {
				say("%s goes hungry: %v", name, err)
			}
		})
	}
	table.Wait()
}

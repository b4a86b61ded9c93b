// Bank moves money between plain structs from many goroutines, checks that none
// was lost, and prints the throughput.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	opening     = 1000                 // each account's first balance
	patience    = 2 * time.Millisecond // how long a withdrawal waits for funds
	maxAccounts = 10_000_000
	maxWorkers  = 1_000_000
)

func main() {
	accounts := flag.Int("accounts", 100, "number of accounts")
	workers := flag.Int("workers", 8, "number of goroutines")
	transfers := flag.Int("transfers", 1_000_000, "number of transfers, shared among the workers")
	flag.Parse()
	err := validate(*accounts, *workers, *transfers)
	if flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; the numbers are given by flags, such as -workers 4", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bank:", err)
		os.Exit(2)
	}
	if err := run(os.Stdout, *accounts, *workers, *transfers); err != nil {
		fmt.Fprintln(os.Stderr, "bank:", err)
		os.Exit(1)
	}
}

func validate(accounts, workers, transfers int) error {
	switch {
	case accounts < 2 || accounts > maxAccounts:
		return fmt.Errorf("-accounts is %d; it must be from 2 to %d", accounts, maxAccounts)
	case workers < 1 || workers > maxWorkers:
		return fmt.Errorf("-workers is %d; it must be from 1 to %d", workers, maxWorkers)
	case transfers < 0:
		return fmt.Errorf("-transfers is %d; it can't be negative", transfers)
	}
	return nil
}

type tally struct{ moved, refused, timedOut atomic.Int64 }

func run(out io.Writer, numAccounts, workers, transfers int) error {
	accounts := make([]*account, numAccounts)
	for i := range accounts {
		accounts[i] = &account{balance: opening}
	}

	var t tally
	var wg sync.WaitGroup
	errs := make([]error, workers)
	start := time.Now()
	for w := range workers {
		share := transfers / workers
		if w < transfers%workers {
			share++
		}
		wg.Go(func() { errs[w] = work(accounts, share, &t) })
	}
	wg.Wait()
	elapsed := time.Since(start)

	total, err := audit(context.Background(), accounts)
	err = errors.Join(append(errs, err)...)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d transfers among %d accounts by %d workers in %v: %.0f per second\n",
		transfers, numAccounts, workers, elapsed.Round(time.Millisecond), float64(transfers)/max(elapsed, 1).Seconds())
	fmt.Fprintf(out, "%d moved, %d refused for lack of funds, %d gave up waiting for funds\n",
		t.moved.Load(), t.refused.Load(), t.timedOut.Load())
	if want := int64(numAccounts) * opening; total != want {
		return fmt.Errorf("the bank has %d, and should have %d", total, want)
	}
	fmt.Fprintf(out, "the total is still %d: no money was lost\n", total)
	return nil
}

func work(accounts []*account, transfers int, t *tally) error {
	for i := range transfers {
		from, to := accounts[rand.IntN(len(accounts))], accounts[rand.IntN(len(accounts))]
		amount := 1 + rand.Int64N(opening/4)
		moved, failed, err := false, &t.refused, error(nil)
		if i%1000 == 0 {
			moved, err = payWhenFunded(from, to, amount)
			failed = &t.timedOut
		} else {
			moved, err = transfer(context.Background(), from, to, amount)
		}
		switch {
		case err != nil:
			return err
		case moved:
			t.moved.Add(1)
		default:
			failed.Add(1)
		}
	}
	return nil
}

// payWhenFunded holds one account at a time, since a wait gives up only the
// monitor that it is on.
func payWhenFunded(from, to *account, amount int64) (moved bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err = from.withdraw(ctx, amount)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	to.deposit(amount)
	return true, nil
}

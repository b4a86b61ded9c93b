package wallet

import (
	"sync"
	"testing"
)

func TestRefund(t *testing.T) {
	ann, bob := &Account{balance: 50}, &Account{}
	Transfer(ann, bob, 30)
	Transfer(bob, ann, 30)
	if ann.balance != 50 {
		t.Errorf("the balance is %d, want 50", ann.balance)
	}
}

func TestRetry(t *testing.T) {
	ann, till := new(Account), &Till{charge: func(string, int) error { return nil }}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { till.TopUp("p1", ann, 10) })
	}
	wg.Wait()
	if ann.balance != 10 {
		t.Errorf("the balance is %d, want 10", ann.balance)
	}
}

package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-synchronized/synchronized"
)

func checkLocks(t *testing.T) {
	t.Cleanup(synchronized.SetDiagnostics(synchronized.Diagnostics{Check: true}))
	t.Cleanup(synchronized.OnReport(func(r synchronized.Report) { t.Error(r) }))
}

func TestSwap(t *testing.T) {
	checkLocks(t)
	var ann, bob Account
	ann.balance.Store(50)
	bob.balance.Store(50)
	var wg sync.WaitGroup
	wg.Go(func() { Transfer(t.Context(), &ann, &bob, 10) })
	wg.Go(func() { Transfer(t.Context(), &bob, &ann, 30) })
	wg.Wait()
	if a, b := ann.balance.Load(), bob.balance.Load(); a != 70 || b != 30 {
		t.Errorf("the balances are %d and %d, want 70 and 30", a, b)
	}
}

func TestRetry(t *testing.T) {
	checkLocks(t)
	ann, till := new(Account), &Till{charge: func(string, int) error { return nil }}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { till.TopUp(t.Context(), "p1", ann, 10) })
	}
	wg.Wait()
	if balance := ann.balance.Load(); balance != 10 {
		t.Errorf("the balance is %d, want 10", balance)
	}
}

func TestTransferToOneself(t *testing.T) {
	var ann Account
	ann.balance.Store(50)
	if err := Transfer(t.Context(), &ann, &ann, 10); err != nil || ann.balance.Load() != 50 {
		t.Errorf("got %v and a balance of %d, want nil and 50", err, ann.balance.Load())
	}
}

func TestASlowCardHoldsUpOnlyItsOwnPayment(t *testing.T) {
	charging, charged := make(chan struct{}), make(chan struct{})
	server := newServer(&Till{charge: func(payment string, _ int) error {
		if payment == "slow" {
			close(charging) // A second charge of this payment panics.
			<-charged
		}
		return nil
	}})
	expect := func(method, path string, status int) string {
		t.Helper()
		w := httptest.NewRecorder()
		server.ServeHTTP(w, httptest.NewRequest(method, path, nil))
		if w.Code != status {
			t.Errorf("%s: got %d %q, want %d", path, w.Code, w.Body, status)
		}
		return w.Body.String()
	}

	var first sync.WaitGroup
	first.Go(func() { expect("POST", "/topup/slow/ann/10", http.StatusOK) })
	<-charging
	expect("POST", "/topup/other/ann/5", http.StatusOK)
	expect("POST", "/topup/slow/ann/10", http.StatusServiceUnavailable)
	close(charged)
	first.Wait()

	expect("POST", "/topup/slow/ann/10", http.StatusOK)
	expect("POST", "/transfer/ann/bob/16", http.StatusConflict)
	expect("POST", "/transfer/ann/bob/15", http.StatusOK)
	expect("POST", "/transfer/ann/bob/-1", http.StatusBadRequest)
	expect("POST", "/topup/third/eve/1", http.StatusBadRequest)

	// Classes that have one name are summed, so the count is higher in a repeated run.
	const series = `synchronized_lock_waits_given_up_total{class="payments"} `
	if _, count, ok := strings.Cut(expect("GET", "/metrics", http.StatusOK), series); !ok || strings.HasPrefix(count, "0") {
		t.Errorf("the metrics don't count the retry that gave up: %s%.10q", series, count)
	}
}

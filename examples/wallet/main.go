// Wallet is the service that docs/tutorial.md arrives at. It keeps two accounts, ann
// and bob, in memory, and its card processor is a sleep.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/prom"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const maxAmount = 1_000_000

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	slowCard := func(string, int) error {
		time.Sleep(time.Second)
		return nil
	}
	log.Fatal(http.ListenAndServe(*address, newServer(&Till{charge: slowCard})))
}

func newServer(till *Till) http.Handler {
	accounts := map[string]*Account{"ann": {}, "bob": {}}
	mux := http.NewServeMux()

	till.payments.SetClass(synchronized.NewClass("payments", synchronized.ClassOptions{}))
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector())
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	mux.HandleFunc("POST /topup/{payment}/{to}/{amount}", func(w http.ResponseWriter, r *http.Request) {
		to := accounts[r.PathValue("to")]
		amount, ok := amountOf(r)
		if to == nil || !ok {
			refuse(w)
			return
		}
		answer(w, r, func(ctx context.Context) error { return till.TopUp(ctx, r.PathValue("payment"), to, amount) })
	})
	mux.HandleFunc("POST /transfer/{from}/{to}/{amount}", func(w http.ResponseWriter, r *http.Request) {
		from, to := accounts[r.PathValue("from")], accounts[r.PathValue("to")]
		amount, ok := amountOf(r)
		if from == nil || to == nil || !ok {
			refuse(w)
			return
		}
		answer(w, r, func(ctx context.Context) error { return Transfer(ctx, from, to, amount) })
	})
	return mux
}

// answer gives an operation its deadline, and turns its error into a status.
func answer(w http.ResponseWriter, r *http.Request, operation func(context.Context) error) {
	ctx, cancel := context.WithTimeout(r.Context(), 200*time.Millisecond)
	defer cancel()
	switch err := operation(ctx); {
	case err == nil:
		fmt.Fprintln(w, "done")
	case errors.Is(err, context.DeadlineExceeded):
		http.Error(w, "busy; try again", http.StatusServiceUnavailable)
	case errors.Is(err, ErrFunds):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func amountOf(r *http.Request) (amount int, ok bool) {
	amount, err := strconv.Atoi(r.PathValue("amount"))
	return amount, err == nil && amount >= 1 && amount <= maxAmount
}

func refuse(w http.ResponseWriter) {
	http.Error(w, fmt.Sprint("the accounts are ann and bob, and an amount is from 1 to ", maxAmount), http.StatusBadRequest)
}

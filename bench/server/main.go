// Server loads an HTTP service of its own on loopback, and prints requests per
// second, the 99th percentile of latency in nanoseconds, and fences per second.
// It uses package sync, or this library when built with -tags ours.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

var (
	length  = flag.Duration("time", time.Second, "how long to run")
	clients = flag.Int("clients", 32, "concurrent connections")
	streak  = flag.Int("streak", 20, "how often each request takes its own lock before sharing it")
)

const accounts = 256

type service struct {
	configLock rwMutex
	limit      int

	accountLocks keyed
	balances     map[string]*int // each guarded by its key's lock

	statsLock mutex
	requests  int
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.configLock.RLock()
	limit := s.limit
	s.configLock.RUnlock()

	// The request's own lock is used by its goroutine, and then by a second.
	// With a long enough streak, that is the worst that can happen to a bias.
	trace := new(struct {
		mutex
		events int
	})
	note := func() {
		trace.Lock()
		trace.events++
		trace.Unlock()
	}
	for range *streak {
		note()
	}
	var helper sync.WaitGroup
	helper.Go(note)
	helper.Wait()

	var balance int
	s.accountLocks.Do(r.URL.Path, func() {
		b := s.balances[r.URL.Path]
		*b = (*b + 1) % limit
		balance = *b
	})

	s.statsLock.Lock()
	s.requests++
	reload := s.requests%1000 == 0
	s.statsLock.Unlock()
	if reload {
		s.configLock.Lock()
		s.limit++
		s.configLock.Unlock()
	}
	fmt.Fprintln(w, balance)
}

func main() {
	flag.Parse()
	s := &service{limit: 1000, balances: map[string]*int{}}
	for i := range accounts {
		s.balances[fmt.Sprint("/", i)] = new(int)
	}
	server := httptest.NewServer(s)
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *clients}, Timeout: time.Minute}

	latencies := make([][]time.Duration, *clients)
	var wg sync.WaitGroup
	start := time.Now()
	for c := range *clients {
		wg.Go(func() {
			for i := c; time.Since(start) < *length; i += 7 {
				sent := time.Now()
				if err := get(client, fmt.Sprint(server.URL, "/", i%accounts)); err != nil {
					log.Fatal(err)
				}
				latencies[c] = append(latencies[c], time.Since(sent))
			}
		})
	}
	wg.Wait()
	seconds := time.Since(start).Seconds()

	all := slices.Concat(latencies...)
	if len(all) == 0 {
		log.Fatal("no request was made; raise -time or -clients")
	}
	slices.Sort(all)
	fmt.Println(float64(len(all))/seconds, int64(all[len(all)*99/100]), float64(fences())/seconds)
}

func get(client *http.Client, url string) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

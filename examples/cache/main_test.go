package main

import (
	"context"
	"errors"
	"testing"
)

func Example() {
	main()
	// Output: 300 requests, 3 loads, 0 key locks left
}

func TestAFailedLoadIsTriedAgain(t *testing.T) {
	fault := errors.New("down")
	c := newCache(func(context.Context, int) (int, error) {
		defer func() { fault = nil }()
		return 7, fault
	})
	if _, err := c.get(t.Context(), 1); err == nil {
		t.Error("the first load's error was lost")
	}
	if v, err := c.get(t.Context(), 1); v != 7 || err != nil {
		t.Errorf("second get: %v, %v", v, err)
	}
}

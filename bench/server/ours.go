//go:build ours

package main

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/lock"
)

type (
	mutex   = synchronized.Mutex
	rwMutex = synchronized.RWMutex
	keyed   = synchronized.Keyed[string]
)

func fences() uint64 { return lock.EarnedLosses() }

//go:build ours

package main

import (
	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/internal/sys"
)

type (
	mutex   = synchronized.Mutex
	rwMutex = synchronized.RWMutex
	keyed   = synchronized.Keyed[string]
)

func fences() uint64 { return sys.Fences() }

// Package base is for the embedding cases to import.
package base

import "github.com/go-synchronized/synchronized"

type Counter struct{ N int }

func (c *Counter) Inc() { synchronized.Do(c, func() { c.N++ }) }

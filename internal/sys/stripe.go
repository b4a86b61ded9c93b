//go:build !explore

package sys

// Stripe chooses one of 1<<bits stripes by the top of hash.
func Stripe(hash uint64, bits uint) int { return int(hash >> ((64 - bits) & 63)) }

// Package faulttest has one test: client processes add to counters in a fenced
// store, under cluster locks on three etcd members, while things go wrong.
package faulttest

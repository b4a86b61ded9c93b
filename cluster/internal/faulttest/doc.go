// Package faulttest has one test: client processes read and add to counters in a
// fenced store, under cluster locks on three etcd members, while things go wrong
// and an operator changes members, alarms and authentication.
package faulttest

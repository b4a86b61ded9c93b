// Package faulttest has only tests. In them, client processes read and add to counters
// in a fenced store, under cluster locks on three etcd members. Some writes arrive late,
// and some sections fan out. Meanwhile things go wrong, a member freezes, and an operator
// changes members, alarms and authentication.
package faulttest

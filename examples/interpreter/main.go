// Interpreter is a tiny stack machine whose guest threads run monitorenter,
// monitorexit, wait and notify through an Owner, and give up their monitors when
// a guest exception unwinds. As on a JVM, deadlocked threads stay blocked. The
// report names the guest's threads and classes.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/go-synchronized/synchronized"
)

const mailbox = 0

// consumer is:
//
//	synchronized (mailbox) { while (mailbox.value == 0) mailbox.wait(); print(mailbox.value); }
var consumer = []instruction{
	0: {monitorenter, mailbox},
	1: {getfield, mailbox},
	2: {ifzero, 7},
	3: {getfield, mailbox},
	4: {op: show},
	5: {monitorexit, mailbox},
	6: {op: halt},
	7: {wait, mailbox},
	8: {jump, 1},
}

// producer never runs a monitorexit. The consumer gets in only because the
// exception gives up both holds. Then it notifies without the monitor.
//
//	try { synchronized (mailbox) { synchronized (mailbox) { mailbox.value = 40 + 2; mailbox.notify(); throw e; } } }
//	catch (Exception e) { mailbox.notify(); }
var producer = []instruction{
	0:  {try, 11},
	1:  {monitorenter, mailbox},
	2:  {monitorenter, mailbox},
	3:  {push, 40},
	4:  {push, 2},
	5:  {op: add},
	6:  {putfield, mailbox},
	7:  {notify, mailbox},
	8:  {op: throw},
	9:  {op: endtry},
	10: {op: halt},
	11: {notify, mailbox},
	12: {op: halt},
}

// transfer is:
//
//	synchronized (from) { synchronized (to) {} }
func transfer(from, to int) []instruction {
	return []instruction{{monitorenter, from}, {monitorenter, to}, {monitorexit, to}, {monitorexit, from}, {op: halt}}
}

func main() {
	passAMessage()
	fmt.Fprintln(os.Stderr, deadlock())
}

func passAMessage() {
	objects := []*object{mailbox: newObject(newClass("demo.Mailbox"))}
	first := newThread("consumer", consumer, objects, os.Stdout)
	ended := startUntil(first, "WAITING")
	uncaught := newThread("producer", producer, objects, os.Stdout).run()
	fmt.Println(errors.Join(<-ended, uncaught))
}

// deadlock has two threads lock two objects in opposite orders, and returns the report.
func deadlock() synchronized.Report {
	reports := make(chan synchronized.Report, 1)
	defer synchronized.OnReport(func(r synchronized.Report) { reports <- r })()
	objects := []*object{newObject(newClass("bank.Account")), newObject(newClass("bank.Ledger"))}
	teller, auditor := newThread("teller", transfer(0, 1), objects, os.Stdout), newThread("auditor", transfer(1, 0), objects, os.Stdout)
	_, _ = auditor.step()
	startUntil(teller, "BLOCKED")
	startUntil(auditor, "BLOCKED")
	return <-reports
}

// startUntil runs t, and watches it as a debugger would until it is in this state.
func startUntil(t *thread, state string) (ended <-chan error) {
	result := make(chan error, 1)
	go func() { result <- t.run() }()
	for t.state() != state {
		runtime.Gosched()
	}
	fmt.Println(t.name, "is", state)
	return result
}

// Interpreter is a tiny stack machine whose guest threads run monitorenter,
// monitorexit, wait and notify through an Owner, and give up their monitors when
// a guest exception unwinds.
package main

import (
	"fmt"
	"os"
	"sync"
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

func main() {
	objects := []*object{mailbox: {}}
	threads := []*thread{
		newThread("consumer", consumer, objects, os.Stdout),
		newThread("producer", producer, objects, os.Stdout),
	}
	uncaught := make([]error, len(threads))
	var wg sync.WaitGroup
	for i, t := range threads {
		wg.Go(func() { uncaught[i] = t.run() })
	}
	wg.Wait()
	for _, err := range uncaught {
		if err != nil {
			fmt.Println(err)
		}
	}
}

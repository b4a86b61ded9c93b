package runtime

// This is what the recorder needs of the scheduler, in a program that has none.

type synScheduleG struct{}

func synStartScheduler()                                             {}
func synScheduled() bool                                             { return false }
func synPreciseNow() int64                                           { return nanotime() }
func synPoint(uint8, uintptr)                                        {}
func synLibraryPoint(uint8, uintptr)                                 {}
func synScheduleBorn(gp, parent *g)                                  {}
func synScheduleHash() uint64                                        { return 0 }
func synSchedulerAnswer(synQuestion, string, string, bool) synAnswer { return synNo }
func synSchedulerTick(int64)                                         {}
func synSchedulerJob()                                               {}
func synDrain()                                                      {}
func synFreeze()                                                     {}

// SynchronizedSeedTest does nothing here.
func SynchronizedSeedTest(name string, place, round int) {}

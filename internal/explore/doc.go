// Package explore runs a scenario under every small schedule of a machine with
// store buffers. The explore build tag puts it behind package sys, so that what
// it runs is the engine's own source. See docs/verification.md.
//
// A scenario is a function that sets some locks up, hands two to four tasks to
// Run, and checks what they leave. It is called once for each schedule, and
// must do the same whenever it is given the same choices. Its tasks may share
// data only through this package's types, or through those of package sys.
package explore

package object

// Unwrap returns the root package's lock for one of the drop-in package sync, and any
// other value as it is. That package imports the root, and so sets this as it starts.
var Unwrap = func(obj any) any { return obj }

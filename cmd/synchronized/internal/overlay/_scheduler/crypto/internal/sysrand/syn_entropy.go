package sysrand

import "runtime"

func synEntropy(b []byte) bool { return runtime.SynchronizedEntropy(b) }

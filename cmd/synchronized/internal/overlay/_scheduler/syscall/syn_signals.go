package syscall

import runtimepkg "runtime"

func synSignalling() { runtimepkg.SynchronizedSignalling() }

package net

import (
	"runtime"
	"sync"
	"syscall"
)

// synListeners has the ports and paths at which the program has listened.
var synListeners sync.Map

func synEndpoint(addr Addr) any {
	switch a := addr.(type) {
	case *TCPAddr:
		return a.Port
	case *UnixAddr:
		return a.Name
	}
	return nil
}

// synOpened tells the scheduler of a stream whose other end is in another process,
// for which virtual time won't do.
func synOpened(fd *netFD) *netFD {
	switch {
	case fd.sotype == syscall.SOCK_DGRAM || fd.sotype == syscall.SOCK_RAW:
	case !fd.isConnected:
		synListeners.Store(synEndpoint(fd.laddr), true)
	default:
		_, own := synListeners.Load(synEndpoint(fd.raddr))
		if tcp, ok := fd.raddr.(*TCPAddr); !own || ok && !tcp.IP.IsLoopback() && !tcp.IP.IsUnspecified() {
			runtime.SynchronizedPeer()
		}
	}
	return fd
}

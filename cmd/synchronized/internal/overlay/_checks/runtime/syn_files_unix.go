//go:build unix

package runtime

import "unsafe"

// A synName is a file's name as the system wants it.
type synName = *byte

func synPath(name string) synName { return &[]byte(name + "\x00")[0] }

func synCreate(name synName) (file uintptr, ok bool) {
	fd := create(name, 0o666)
	return uintptr(fd), fd >= 0
}

// synReadFile returns as much of a file as fits in buf, or nothing if there is no such file.
func synReadFile(name synName, buf []byte) []byte {
	fd := open(name, 0, 0)
	if fd < 0 {
		return nil
	}
	n := read(fd, noescape(unsafe.Pointer(&buf[0])), int32(len(buf)))
	closefd(fd)
	return buf[:max(n, 0)]
}

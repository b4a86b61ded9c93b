package runtime

import "unsafe"

//go:cgo_import_dynamic runtime._synCreateFileW CreateFileW%7 "kernel32.dll"
//go:cgo_import_dynamic runtime._synReadFile ReadFile%5 "kernel32.dll"

var _synCreateFileW, _synReadFile stdFunction

// A synName is a file's name as the system wants it.
type synName = *uint16

func synPath(name string) synName {
	var wide []uint16
	for _, r := range name + "\x00" {
		if r >= 0x10000 {
			wide = append(wide, uint16(0xd800+(r-0x10000)>>10))
			r = 0xdc00 + r&0x3ff
		}
		wide = append(wide, uint16(r))
	}
	return &wide[0]
}

func synOpen(name synName, access, disposition uintptr) (file uintptr, ok bool) {
	const shareAll, normal = 7, 0x80
	file = stdcall(_synCreateFileW, uintptr(unsafe.Pointer(name)), access, shareAll, 0, disposition, normal, 0)
	return file, file != ^uintptr(0)
}

func synCreate(name synName) (file uintptr, ok bool) {
	const genericWrite, createAlways = 0x40000000, 2
	return synOpen(name, genericWrite, createAlways)
}

// synReadFile returns as much of a file as fits in buf, or nothing if there is no such file.
func synReadFile(name synName, buf []byte) []byte {
	const genericRead, openExisting = 0x80000000, 3
	file, ok := synOpen(name, genericRead, openExisting)
	if !ok {
		return nil
	}
	var n uint32
	stdcall(_synReadFile, file, uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), uintptr(unsafe.Pointer(&n)), 0)
	stdcall(_CloseHandle, file)
	return buf[:n]
}

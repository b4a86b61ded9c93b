//go:build !unix && !windows

package runtime

// Here the runtime can't make a file, so the command says that the program never reported back.

type synName = string

func synPath(name string) synName { return name }

func synCreate(synName) (file uintptr, ok bool) { return 0, false }

func synReadFile(synName, []byte) []byte { return nil }

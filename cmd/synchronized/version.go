package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

const versionHelp = `Usage: synchronized version

Version prints this command's version, and the Go release and the platform
that it was built for. A build from a clone is named after its commit.
`

func runVersion(args []string) int {
	if len(args) > 0 {
		return usageError("version", fmt.Errorf("unexpected argument %q", args[0]))
	}
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	fmt.Printf("synchronized %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return exitOK
}

module github.com/go-synchronized/synchronized/golangci

go 1.26.0

require (
	github.com/go-synchronized/synchronized v0.0.0-20261230092536-caca7508c208
	github.com/golangci/plugin-module-register v0.1.2
	golang.org/x/tools v0.53.0
)

require (
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

// Programs that import this module ignore the replacement, so the version
// required above must be a real commit.
replace github.com/go-synchronized/synchronized => ../

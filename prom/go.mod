module github.com/go-synchronized/synchronized/prom

go 1.26.0

require (
	github.com/go-synchronized/synchronized v0.0.0-20261230092536-caca7508c208
	github.com/google/pprof v0.0.0-20261207092506-5fc685c84086
	github.com/prometheus/client_golang v1.25.0
)

require (
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/kylelemons/godebug v1.1.0 // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/petermattis/goid v0.0.0-20261109124353-7cfa343ad0ab // indirect
	github.com/prometheus/client_model v0.6.3 // indirect
	github.com/prometheus/common v0.72.0 // indirect
	github.com/prometheus/procfs v0.22.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

// Programs that import this module ignore the replacement, so the version
// required above must be a real commit.
replace github.com/go-synchronized/synchronized => ../

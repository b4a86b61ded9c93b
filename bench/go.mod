module github.com/go-synchronized/synchronized/bench

go 1.26.0

require (
	github.com/go-synchronized/synchronized v0.0.0
	github.com/moby/locker v1.0.1
	github.com/puzpuzpuz/xsync/v4 v4.5.0
	github.com/sasha-s/go-deadlock v0.3.9
	golang.org/x/sync v0.25.0
	k8s.io/utils v0.0.0-20261203222508-229abab9d2c4
)

require (
	github.com/petermattis/goid v0.0.0-20261109124353-7cfa343ad0ab // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/go-synchronized/synchronized => ../

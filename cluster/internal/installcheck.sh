#!/bin/sh
# Installs the module as docs/cluster.md says, from this repository's last commit
# into a program outside the checkout, and takes a lock with it.
set -eu
repo=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
commit=$(git -C "$repo" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

export GOWORK=off GOPRIVATE=github.com/go-synchronized
export GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0="url.file://$repo.insteadOf"
export GIT_CONFIG_VALUE_0=https://github.com/go-synchronized/synchronized

# The example is the program. It may not import our internal packages.
cp -R "$repo/cluster/internal/localetcd" .
sed 's|"[^"]*/internal/localetcd"|"outside/localetcd"|' "$repo/cluster/examples/counter/main.go" >main.go
go mod init outside
go get "github.com/go-synchronized/synchronized@$commit" "github.com/go-synchronized/synchronized/cluster@$commit"
go mod tidy
go list -m github.com/go-synchronized/...
go run . -replicas 2 -n 5 | grep 'the count is 10$'

// Package pinned keeps the projects that bench/real measures, and what their
// tests need, in this module's go.mod and go.sum.
package pinned

import (
	_ "github.com/allegro/bigcache/v3"
	_ "github.com/go-synchronized/synchronized/sync"
	_ "github.com/hashicorp/golang-lru/v2"
	_ "github.com/hashicorp/yamux"
	_ "github.com/jackc/puddle/v2"
	_ "github.com/panjf2000/ants/v2"
	_ "github.com/patrickmn/go-cache"
	_ "github.com/sirupsen/logrus"
	_ "github.com/tidwall/buntdb"
)

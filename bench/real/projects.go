package main

// A project is a public library. Its version is in pinned/go.mod.
type project struct {
	name, module string
	// benchmarks are in the module's top package, named without "Benchmark".
	benchmarks []string
	// skip matches the tests that are not run.
	skip string
	// edits are pairs of old and new text, replaced in the tests of both copies.
	edits []string
}

var projects = []project{
	{
		name: "go-cache", module: "github.com/patrickmn/go-cache",
		benchmarks: []string{"CacheGetNotExpiring", "CacheGetConcurrentNotExpiring", "CacheSetNotExpiring"},
	},
	{
		name: "golang-lru", module: "github.com/hashicorp/golang-lru/v2",
		benchmarks: []string{"LRU_Rand", "2Q_Freq"},
	},
	{
		name: "bigcache", module: "github.com/allegro/bigcache/v3",
		benchmarks: []string{"WriteToCacheWith1Shard", "ReadFromCache/512-shards"},
	},
	{
		name: "buntdb", module: "github.com/tidwall/buntdb",
		benchmarks: []string{"_Set_NoPersist_Random_1", "_Get_1"},
	},
	{
		name: "logrus", module: "github.com/sirupsen/logrus",
		benchmarks: []string{"DummyLogger", "LoggerTextFormatter"},
		// These write to the machine's own syslog port.
		skip: "^(Example_hook|TestLocalhostAddAndPrint)$",
	},
	{
		name: "ants", module: "github.com/panjf2000/ants/v2",
		benchmarks: []string{"ParallelAntsPoolThroughput"},
	},
	{
		name: "puddle", module: "github.com/jackc/puddle/v2",
		benchmarks: []string{
			"PoolAcquireAndRelease/PoolSize=8/ClientCount=1/Cancellable=false",
			"PoolAcquireAndRelease/PoolSize=64/ClientCount=32/Cancellable=false",
		},
		// This needs port 8080 to be free.
		skip: "^ExamplePool$",
	},
	{
		name: "yamux", module: "github.com/hashicorp/yamux",
		benchmarks: []string{"SendRecv32", "SendRecvParallel256"},
		// Listen on loopback, not on every interface.
		edits: []string{`net.ListenTCP("tcp", nil)`, `net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})`},
	},
}

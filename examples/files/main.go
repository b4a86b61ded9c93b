// Files is a tree of files in memory, with a read-write lock for every path.
// Operations on different files run in parallel, and a directory moves in one step.
// With -serve it answers HTTP on loopback, with a slow holder planted.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"
)

func main() {
	serving := flag.Bool("serve", false, "serve the files on loopback")
	port := flag.Int("port", 8080, "the port for -serve; 0 for any")
	scan := flag.Duration("scan", 2500*time.Millisecond, "how long -serve holds a path for each upload")
	flag.Parse()
	if *serving {
		log.Fatal(serve(*port, *scan))
	}

	ctx := context.Background()
	var s store
	fmt.Println(s.write(ctx, "drafts/plan.txt", []byte("lock less")))
	fmt.Println(s.rename(ctx, "drafts", "done/june"))
	data, err := s.read(ctx, "done/june/plan.txt")
	fmt.Printf("%q %v\n", data, err)
	fmt.Println(s.remove(ctx, "drafts/plan.txt"))
	fmt.Println(s.paths.Len(), "path locks left")
}

// Files is a tree of files in memory, with a read-write lock for every path.
// Operations on different files run in parallel, and a directory moves in one step.
package main

import (
	"context"
	"fmt"
)

func main() {
	ctx := context.Background()
	var s store
	fmt.Println(s.write(ctx, "drafts/plan.txt", []byte("lock less")))
	fmt.Println(s.rename(ctx, "drafts", "done/june"))
	data, err := s.read(ctx, "done/june/plan.txt")
	fmt.Printf("%q %v\n", data, err)
	fmt.Println(s.remove(ctx, "drafts/plan.txt"))
	fmt.Println(s.paths.Len(), "path locks left")
}

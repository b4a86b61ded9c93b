// This program is built against earlier releases of package cluster. It takes
// commands about the key "k" on standard input, and answers each with a line.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/go-synchronized/synchronized/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func main() {
	client, err := clientv3.New(clientv3.Config{Endpoints: os.Args[2:]})
	if err != nil {
		log.Fatal(err)
	}
	locks, err := cluster.New(client, cluster.Options{Prefix: os.Args[1], TTL: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	defer locks.Close()

	commands := bufio.NewScanner(os.Stdin)
	section := func(ctx context.Context, h *cluster.Hold) (err error) {
		for err == nil {
			fmt.Println(h.Token())
			commands.Scan()
			switch commands.Text() {
			case "wait":
				err = h.Wait(ctx)
			case "notify":
				err = h.Notify(ctx)
			default:
				return nil
			}
		}
		return err
	}
	for commands.Scan() {
		do := locks.Do
		switch commands.Text() {
		case "try":
			do = locks.TryDo
		case "read": // The first release has no RDo to compile against.
			do = any(locks).(interface {
				RDo(context.Context, string, func(context.Context, *cluster.Hold) error) error
			}).RDo
		}
		fmt.Println(do(context.Background(), "k", section))
	}
}
